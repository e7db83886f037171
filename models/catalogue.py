"""The collapsed models by name, and the settings that tell them apart."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from dialact.models.errors import InputError


class GammaPrior(NamedTuple):
    """A Gamma prior on a positive hyperparameter, with mean ``shape / rate``."""

    shape: float
    rate: float


@dataclass(frozen=True)
class Model:
    """A seating prior and an emission term.

    A hyperparameter that has a prior starts at its value here and is resampled. One whose prior
    is None stays fixed.

    Attributes
    ----------
    sequential
        Whether clusters follow a Markov chain within each dialogue, or form a mixture.
    exact
        True for the exact posterior, False for the seating rules of Higashinaka et al.
    concentration
        How readily a new cluster opens: α of the mixture and of the paper's rules, γ of the
        HDP-HMM's global weights.
    transition_concentration
        How closely the HDP-HMM's transition rows follow its global weights: α of Teh et al.
    stickiness
        Extra prior mass on staying in a state of the HDP-HMM: κ of Fox et al.
    transition_floor
        The pseudo-count of a transition under the paper's iHMM rule: its γ.
    smoothing
        The mean pseudo-count of a word in a cluster: the paper's β. Each view has its own.
    base
        Whether a view's pseudo-counts are equal, or in proportion to corpus frequency.
    power
        ζ in the target ``p(z) p(x | z)^ζ``. Below 1 the posterior is tempered.
    """

    sequential: bool
    exact: bool = True
    concentration: float = 1.0
    transition_concentration: float = 5.0
    stickiness: float = 0.0
    transition_floor: float = 0.01
    smoothing: float = 0.1
    base: Literal["uniform", "frequency"] = "uniform"
    power: float = 1.0
    concentration_prior: GammaPrior | None = None
    transition_concentration_prior: GammaPrior | None = None
    smoothing_prior: GammaPrior | None = None

    def __post_init__(self) -> None:
        for name in ("concentration", "transition_concentration", "transition_floor", "smoothing"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be a positive number, not {getattr(self, name)}.")
        if not 0 <= self.stickiness < math.inf:
            raise InputError(f"stickiness must be zero or more, not {self.stickiness}.")
        if not 0 < self.power <= 1:
            raise InputError(f"power must be above 0 and at most 1, not {self.power}.")

    def fixed(self, **values: float) -> Self:
        """Return this model with the named hyperparameters held at the given values."""
        priors = {f"{name}_prior": None for name in values if hasattr(self, f"{name}_prior")}
        return replace(self, **values, **priors)  # type: ignore[arg-type]


def acts_power(num_utterances: int = 3000) -> float:
    """Return the default ζ of `acts`.

    It falls slowly as the corpus grows, since more data would turn ever smaller faults of the
    model into states of their own.
    """
    return round(0.55 * math.pow(num_utterances / 3000, -0.025), 2)


_PAPER = Model(sequential=False, exact=False, concentration=0.1, smoothing=0.01)
_DPMM = Model(
    sequential=False, concentration_prior=GammaPrior(1.0, 0.5), smoothing_prior=GammaPrior(1.0, 1.0)
)
_HDP_HMM = replace(_DPMM, sequential=True, transition_concentration_prior=GammaPrior(1.0, 0.1))

MODELS = {
    "acts": replace(_HDP_HMM, base="frequency", power=acts_power()),
    "hdp-hmm": _HDP_HMM,
    "dpmm": _DPMM,
    "ihmm": replace(_PAPER, sequential=True),
    "crp": _PAPER,
}
