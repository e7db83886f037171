"""The truncated stick-breaking prior, given how many draws fell on each stick.

``v_k ~ Beta(1, γ)`` for all but the last stick, which takes the rest, and the weights are
``β_k = v_k Π_j<k (1 - v_j)``. The draws ``m`` are utterances in a mixture, and tables in an HDP.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy.special import betaln, digamma

from dialact.inference.hyperparameters import LEAST_VALUE
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.hyperparameters import GammaPrior

Sticks = Float[np.ndarray, " stick"]


def posterior_betas(draws: Sticks, concentration: float) -> Float[np.ndarray, "2 stick-1"]:
    """Return the parameters of ``v_k | m ~ Beta(1 + m_k, γ + m_>k)``."""
    return np.stack([1 + draws[:-1], concentration + np.cumsum(draws[:0:-1])[::-1]])


def log_weights(log_shares: Float[np.ndarray, "2 stick-1"]) -> Sticks:
    """Turn ``log v`` and ``log(1 - v)`` into ``log β``."""
    return np.asarray(np.append(log_shares[0], 0) + np.append(0, np.cumsum(log_shares[1])))


def expected_log_weights(draws: Sticks, concentration: float) -> Sticks:
    """Return ``E[log β | m]``."""
    betas = posterior_betas(draws, concentration)
    return log_weights(digamma(betas) - digamma(betas.sum(axis=0)))


def mean_weights(draws: Sticks, concentration: float) -> Sticks:
    """Return ``E[β | m]``."""
    betas = posterior_betas(draws, concentration)
    return np.asarray(np.exp(log_weights(np.log(betas / betas.sum(axis=0)))))


def sample_log_weights(rng: np.random.Generator, draws: Sticks, concentration: float) -> Sticks:
    """Draw ``log β | m``."""
    return log_weights(log_dirichlet_variates(rng, posterior_betas(draws, concentration)))


def sample_concentration(
    rng: np.random.Generator, draws: Sticks, current: float, prior: GammaPrior | None
) -> float:
    """Update ``γ | m``, by drawing the sticks up to the last that is used and no further.

    The unused ones say nothing of ``γ``, and would hold it near its current value.
    """
    if prior is None:
        return current
    betas = posterior_betas(draws, current)[:, : np.flatnonzero(draws)[-1] + 1]
    log_remainder = log_dirichlet_variates(rng, betas)[1].sum()
    proposal = rng.gamma(prior.shape + betas.shape[1], 1 / (prior.rate - log_remainder))
    return proposal if proposal > LEAST_VALUE else current


def log_evidence(draws: Sticks, concentration: float) -> float:
    """Return ``log E[Π β_k^m_k]`` under the prior."""
    return float(np.sum(betaln(*posterior_betas(draws, concentration)) + np.log(concentration)))


def sample_order(
    rng: np.random.Generator, draws: Sticks, concentration: float, num_rounds: int = 4
) -> Int[np.ndarray, " stick"]:
    """Reorder clusters by Metropolis swaps of neighbours, which leave ``p(m | γ)`` invariant.

    The prior cares which stick a cluster is on, and Gibbs steps alone would never move it.
    """
    order = np.arange(len(draws))
    for parity in np.arange(num_rounds) % 2:
        current = draws[order]
        own, rest = posterior_betas(current, concentration)
        first = np.arange(parity, len(draws) - 1, 2)
        gain = current[first + 1] - current[first]
        log_ratio = betaln(own[first] + gain, rest[first] - gain) - betaln(own[first], rest[first])
        # The last stick is never broken, so it has no factor of its own.
        second = first[first < len(draws) - 2] + 1
        log_ratio[: len(second)] += betaln(own[second - 1], rest[second])
        log_ratio[: len(second)] -= betaln(own[second], rest[second])
        swap = first[-rng.standard_exponential(len(first)) < log_ratio]
        order[swap], order[swap + 1] = order[swap + 1], order[swap]
    return order
