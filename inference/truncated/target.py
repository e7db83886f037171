"""A truncated DPMM or HDP-HMM on given data: what blocked Gibbs and coordinate ascent share.

A power ``ζ`` below 1 multiplies the log-likelihood and the emission prior's pseudo-counts alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float
from scipy.special import gammaln

from dialact.inference.hmm.parameters import transition_pseudo_counts
from dialact.inference.hmm.sharding import Passes
from dialact.inference.hyperparameters import Hyperparameters
from dialact.models import emission
from dialact.models.catalogue import GammaPrior, Model
from dialact.models.counts import view_totals
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

TINY = 1e-200
"""The least weight of a stick where it is a Dirichlet's parameter, which must be positive."""


def log_rising(start: np.ndarray | float, count: np.ndarray) -> np.ndarray:
    """Return ``log Γ(start + count) - log Γ(start)``."""
    return np.asarray(gammaln(start + count) - gammaln(start))


def log_hyperprior(prior: GammaPrior | None, value: np.ndarray | float) -> np.ndarray:
    """Return the log-density of a hyperparameter's logarithm, or 0 where it is fixed."""
    if prior is None:
        return np.zeros_like(value, float)
    scaled = prior.rate * value
    return np.asarray(prior.shape * np.log(scaled) - scaled - gammaln(prior.shape))


@dataclass(frozen=True, eq=False)
class TruncatedModel:
    """A model, its data, and the number of sticks."""

    model: Model
    data: Dialogues
    truncation: int

    def __post_init__(self) -> None:
        if not self.model.exact:
            raise InputError(
                "The seating rules crp and ihmm define no posterior to truncate. "
                "Use the model dpmm, hdp-hmm or acts."
            )
        least = max(2, int(self.data.pins.max()) + 2)
        if self.truncation < least:
            raise InputError(f"The truncation must be at least {least}, not {self.truncation}.")

    def __reduce__(self) -> tuple[type, tuple[Model, Dialogues, int]]:
        # Arrays on this process's devices do not travel.
        return type(self), (self.model, self.data, self.truncation)

    @cached_property
    def passes(self) -> Passes:
        """The data on JAX's devices."""
        return Passes(self.data, self.model.sequential, self.truncation)

    @cached_property
    def base(self) -> Float[np.ndarray, " word"]:
        """Each word's pseudo-count at a smoothing of 1."""
        return np.asarray(self.model.power * emission.base_measure(self.model, self.data))

    def word_prior(self, smoothing: Float[np.ndarray, " view"]) -> Float[np.ndarray, " word"]:
        """Return the parameters of a state's Dirichlet priors."""
        return np.asarray(smoothing[self.data.views] * self.base)

    def word_evidence(self, words: Float[np.ndarray, "word state"]) -> emission.Evidence:
        """Gather the tempered counts that are not zero."""
        tempered = self.model.power * words
        return emission.Evidence.from_counts(tempered, view_totals(self.data.views, tempered))

    def log_likelihood(
        self, evidence: emission.Evidence, smoothing: Float[np.ndarray, " view"]
    ) -> Float[np.ndarray, " view"]:
        """Return ``log p(x | z)`` of each view, with ``φ`` integrated out."""
        return emission.log_likelihood(evidence, self.word_prior(smoothing), self.data.views)

    def row_prior(
        self, log_weights: Float[np.ndarray, " state"], hyper: Hyperparameters
    ) -> tuple[Float[np.ndarray, "row state"], Float[np.ndarray, " row"]]:
        """Return ``αβ + κδ``, and each row's total ``α + κ`` whatever ``β`` adds up to."""
        num_rows = 1 + self.data.num_contexts * len(log_weights)
        weights = np.maximum(np.exp(log_weights), TINY)
        totals = hyper.transition_concentration + self.model.stickiness * (np.arange(num_rows) > 0)
        return transition_pseudo_counts(self.model, hyper, weights, num_rows), totals

    def log_path_prior(
        self,
        transitions: Float[np.ndarray, "row state"],
        log_weights: Float[np.ndarray, " state"],
        hyper: Hyperparameters,
    ) -> float:
        """Return ``log p(z | β)``, with the HDP-HMM's rows integrated out."""
        if not self.model.sequential:
            return float(transitions[0] @ log_weights)
        prior, totals = self.row_prior(log_weights, hyper)
        used = transitions > 0
        cells = log_rising(prior[used], transitions[used]).sum()
        return float(cells - log_rising(totals, transitions.sum(axis=1)).sum())
