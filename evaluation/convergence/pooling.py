"""An interval for the number of clusters from long chains that keep to different modes.

The pooled draws weigh each mode by how often a run ends in it, which need not be its posterior
mass. So the interval is approximate, and is given only where more effort has ceased to move it.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.draws import Draws

LEAST_CHAINS, LEAST_DRAWS = 4, 2000

MOST_SHIFT = (0.075, 1.0)
"""How far an end may move when the effort is doubled: this share of it, or this many clusters."""

MOST_ERROR = (0.06, 0.75)
"""The same for its Monte Carlo error."""

_NUM_RESAMPLES = 400


@dataclass(frozen=True)
class ApproximateInterval:
    """The central 95% of the pooled draws of the number of clusters.

    Attributes
    ----------
    interval
        Its ends.
    error
        The Monte Carlo standard error of each, from resampling whole chains.
    at_half_effort
        The ends that the same chains gave at half their length.
    """

    interval: tuple[int, int]
    error: tuple[float, float]
    at_half_effort: tuple[int, int]


def approximate_interval(draws: Draws) -> ApproximateInterval | None:
    """Pool the chains, or return None if they are too few or too short, or have not settled."""
    num_chains, num_draws = draws.sampled("num_clusters").shape
    earlier = np.s_[draws.num_warmup // 2 : draws.num_warmup]
    if num_chains < LEAST_CHAINS or min(num_draws, draws.num_warmup) < LEAST_DRAWS:
        return None
    if draws.anneals_during(earlier):
        return None
    by_chain = _histograms(draws.sampled("num_clusters").astype(int))
    at_half = _histograms(draws.trace["num_clusters"][:, earlier].astype(int))
    ends, before = _ends(by_chain.sum(axis=0)), _ends(at_half.sum(axis=0))
    chosen = np.random.default_rng(0).integers(num_chains, size=(_NUM_RESAMPLES, num_chains))
    error = _ends(by_chain[chosen].sum(axis=1)).std(axis=0) * np.sqrt(num_chains / (num_chains - 1))
    for amount, (share, clusters) in ((np.abs(ends - before), MOST_SHIFT), (error, MOST_ERROR)):
        if np.any(amount > np.maximum(share * ends, clusters)):
            return None
    return ApproximateInterval(*(tuple(each.tolist()) for each in (ends, error.round(2), before)))


def _histograms(counts: Int[np.ndarray, "chain draw"]) -> Int[np.ndarray, "chain number"]:
    return np.array([np.bincount(chain, minlength=counts.max() + 1) for chain in counts])


def _ends(histogram: Int[np.ndarray, "*batch number"]) -> Int[np.ndarray, "*batch 2"]:
    below: Float[np.ndarray, "*batch number"] = np.cumsum(histogram, axis=-1)
    return np.stack([(below < level * below[..., -1:]).sum(-1) for level in (0.025, 0.975)], -1)
