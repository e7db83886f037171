"""The Gamma function and distribution, in logarithms."""

import numpy as np
from jaxtyping import Float
from scipy.special import gammaln


def log_rising(start: np.ndarray | float, count: np.ndarray | float) -> np.ndarray:
    """Return ``log Γ(start + count) - log Γ(start)``, the logarithm of a rising factorial."""
    return np.asarray(gammaln(start + count) - gammaln(start))


def log_gamma_variates(
    rng: np.random.Generator, shapes: Float[np.ndarray, " *any"]
) -> Float[np.ndarray, " *any"]:
    """Draw log Gamma(shape, 1), which stays finite where the variate itself would underflow."""
    boosted = np.log(rng.standard_gamma(shapes + 1))
    return np.asarray(boosted - rng.standard_exponential(shapes.shape) / shapes)


def log_dirichlet_variates(
    rng: np.random.Generator, shapes: Float[np.ndarray, "cell *column"]
) -> Float[np.ndarray, "cell *column"]:
    """Draw the logarithm of a Dirichlet along the first axis."""
    logs = log_gamma_variates(rng, shapes)
    logs -= logs.max(axis=0)
    # Terms this small add nothing, and subnormal ones are slow.
    return np.asarray(logs - np.log(np.exp(np.maximum(logs, -50)).sum(axis=0)))
