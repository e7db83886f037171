"""Intervals for shares and their differences, and which differences are more than chance."""

from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import betaincinv, ndtri, stdtrit

from dialact.contrast.estimates import ByGroup, Estimates

ALPHA = 0.05
"""The chance that one interval misses."""

MAX_CORRELATION = 0.9
"""From a few dialogues, two groups' shares can seem by chance to move exactly together."""

MIN_FREEDOM = 4.5
"""With less in two groups, chance alone too often puts all of one kind of dialogue in one."""

Values: TypeAlias = Float[np.ndarray, " *shape"]


class Differences(NamedTuple):
    """One group's share less another's, for each pair of groups and each act."""

    values: Float[np.ndarray, "pair act"]
    low: Float[np.ndarray, "pair act"]
    high: Float[np.ndarray, "pair act"]
    notable: Bool[np.ndarray, "pair act"]


def korn_graubard(
    shares: Values, sizes: Values, freedom: Values, alpha: float
) -> tuple[Values, Values]:
    """Return the distances from each share down and up to the limits of its interval.

    It is Clopper and Pearson's, at an effective size that is cut by (z / t)² to allow for few
    degrees of freedom. So it stays between 0 and 1, and has a width even where the count is 0.
    """
    sizes = sizes * (ndtri(alpha / 2) / stdtrit(np.maximum(freedom, 1), alpha / 2)) ** 2

    def below(shares: Values) -> Values:
        hits = np.maximum(shares * sizes, 1e-12)
        return np.asarray(np.maximum(shares - betaincinv(hits, sizes - hits + 1, alpha / 2), 0))

    return below(shares), below(1 - shares)


def share_limits(estimates: Estimates) -> tuple[ByGroup, ByGroup]:
    """Return the limits of each share's interval."""
    shares = estimates.shares
    down, up = korn_graubard(shares, estimates.sizes, estimates.freedom, ALPHA)
    doubt = _margin(estimates.doubt)
    return np.maximum(shares - np.hypot(down, doubt), 0), np.minimum(
        shares + np.hypot(up, doubt), 1
    )


def differences(
    estimates: Estimates, pairs: Int[np.ndarray, "2 pair"], alpha_each: float
) -> Differences:
    """Compare pairs of groups.

    A difference is notable if its interval leaves out 0, and the variation between dialogues would
    give one so large less often than `alpha_each`.
    """
    first, second = pairs
    shares, sizes, freedom = estimates.shares, estimates.sizes, estimates.freedom
    values, correlations = shares[first] - shares[second], estimates.correlations[first, second]
    moved = np.broadcast_to(estimates.doubt, (len(estimates.doubt), *shares.shape))
    doubt = _margin(moved[:, first] - moved[:, second])

    down, up = korn_graubard(shares, sizes, freedom, ALPHA)
    low = np.maximum(values - _reach(down[first], up[second], correlations, doubt), -1)
    high = np.minimum(values + _reach(up[first], down[second], correlations, doubt), 1)

    # Only a difference whose interval is clear of 0 can be notable, and there are few of those.
    pair, act = clear = np.nonzero((low > 0) | (high < 0))
    sides = np.where(values[clear] > 0, pairs[:, pair], pairs[::-1, pair])
    # Groups that share dialogues have no more freedom together than the larger has alone.
    apart, each = correlations[clear] == 0, freedom[sides, act]
    most = np.where(apart, each.sum(axis=0), each.max(axis=0))
    together = np.minimum(_welch(sizes[sides, act], each), most)
    down, up = korn_graubard(shares[sides, act], sizes[sides, act], together, alpha_each)
    notable = np.zeros(values.shape, bool)
    reach = _reach(down[0], up[1], correlations[clear], 0)
    notable[clear] = (np.abs(values[clear]) > reach) & (most >= MIN_FREEDOM)
    return Differences(values, low, high, notable)


def _reach(a: Values, b: Values, correlation: Values, doubt: Values | float) -> Values:
    """Join the distances to two shares' limits into that of their difference, as Newcombe does."""
    correlation = np.minimum(correlation, MAX_CORRELATION)
    return np.asarray(np.sqrt(a**2 + b**2 - 2 * correlation * a * b + np.square(doubt)))


def _welch(sizes: Float[np.ndarray, "2 case"], freedom: Float[np.ndarray, "2 case"]) -> Values:
    """Return the degrees of freedom of a difference."""
    variances = 1 / np.maximum(sizes, 1e-9)
    return np.asarray(variances.sum(0) ** 2 / (variances**2 / np.maximum(freedom, 1)).sum(0))


def _margin(deviations: Float[np.ndarray, "draw *shape"]) -> Values:
    """Return the half-width of an interval that the draws' deviations alone would give."""
    return np.asarray(ndtri(1 - ALPHA / 2) * np.sqrt(np.square(deviations).mean(axis=0)))
