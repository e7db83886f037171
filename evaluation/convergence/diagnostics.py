"""R-hat and effective sample size from ArviZ, made safe for traces that do not move."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from dialact.evaluation.datatree import posterior_names
from dialact.inference.draws import Draws

MIN_DRAWS = 20
"""With fewer draws a chain, R-hat and ESS are noise."""


@dataclass(frozen=True)
class Quantity:
    """How well the chains have explored one quantity. What is undefined is None.

    Attributes
    ----------
    mean, sd
        Over all draws after the warm-up.
    rhat
        Rank-normalised split R-hat (Vehtari et al. 2021). It needs two chains that move.
    ess_bulk, ess_tail
        Effective sample sizes for the centre, and for the 5% and 95% quantiles.
    constant
        Whether every draw of every chain has the same value.
    stuck
        Whether each chain stays at one value, and these differ.
    drift
        How far the second half of a chain lies from its first, in standard deviations within a
        half, on average over the chains. Those that start apart drift in opposite directions.
    """

    mean: float | None
    sd: float | None
    rhat: float | None = None
    ess_bulk: float | None = None
    ess_tail: float | None = None
    constant: bool = False
    stuck: bool = False
    drift: float | None = None

    def disagrees(self, limit: float) -> bool:
        """Return whether the chains are further apart than this limit on R-hat."""
        return self.stuck or (self.rhat is not None and self.rhat > limit)


def assess(trace: Float[np.ndarray, "chain draw"], *, markov: bool = True) -> Quantity:
    """Summarise one quantity. R-hat and ESS are left out unless the draws are `markov` chains."""
    if not np.isfinite(trace).all():
        return Quantity(None, None)
    mean, sd = float(trace.mean()), float(trace.std())
    # The same partition's log joint differs in its last digits with the order of summation.
    rounding = 1e-9 * np.abs(trace).max()
    if np.ptp(trace) <= rounding:
        return Quantity(mean, sd, constant=True)
    if not markov or trace.shape[1] < MIN_DRAWS:
        return Quantity(mean, sd)
    if np.ptp(trace, axis=1).max() <= rounding:
        return Quantity(mean, sd, stuck=True)

    from arviz_stats.base.array import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        # Chains whose halves are each constant have an infinite R-hat, which JSON cannot hold.
        rhat = np.minimum(array_stats.rhat(trace), 99) if len(trace) > 1 else np.nan
        return Quantity(
            mean,
            sd,
            rhat=_defined(rhat),
            ess_bulk=_defined(array_stats.ess(trace, method="bulk")),
            ess_tail=_defined(array_stats.ess(trace, method="tail", prob=(0.05, 0.95))),
            drift=_defined(_drift(trace)),
        )


def assess_all(draws: Draws, *, markov: bool = True) -> dict[str, Quantity]:
    """Summarise every quantity of the posterior, without the warm-up."""
    return {
        name: assess(draws.sampled(name).astype(float), markov=markov)
        for name in posterior_names(draws)
    }


def _drift(trace: Float[np.ndarray, "chain draw"]) -> float:
    first, second = np.array_split(trace, 2, axis=1)
    spread = np.sqrt((first.var(axis=1) + second.var(axis=1)).mean() / 2)
    return float(np.abs(second.mean(axis=1) - first.mean(axis=1)).mean() / spread)


def _defined(value: float | np.ndarray) -> float | None:
    return float(value) if np.isfinite(value) else None
