"""The Gamma function and distribution, in logarithms."""

from typing import Any

import numpy as np
from jaxtyping import Float
from scipy.special import gammaln

from dialact.models.arrays import Array, library_of


def log_rising(start: np.ndarray | float, count: np.ndarray | float) -> np.ndarray:
    """Return ``log Γ(start + count) - log Γ(start)``, the logarithm of a rising factorial."""
    return np.asarray(gammaln(start + count) - gammaln(start))


def log_gamma_ratio(above: Any, below: Any, gap: Any) -> Array:
    """Return log [Γ(above) / Γ(below)], given their difference `gap`, in NumPy or JAX.

    Stirling's series is subtracted term by term, so that float32 stays precise at large counts.
    """
    xp, x, y = library_of(above, below), above + 3, below + 3
    stirling = (y - 0.5) * xp.log1p(gap / y) + gap * (xp.log(x) - 1)
    stirling += (1 / x - 1 / y) / 12 - (1 / x**3 - 1 / y**3) / 360
    ratio: Array = stirling - xp.log(above / below * (x - 1) * (x - 2) / ((y - 1) * (y - 2)))
    return ratio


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
