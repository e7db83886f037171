"""A truncated DPMM or HDP-HMM on given data: what blocked Gibbs and coordinate ascent share.

A power ``ζ`` below 1 multiplies the log-likelihood and the emission prior's pseudo-counts alike.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from jaxtyping import Float, Real

from dialact.inference.hmm.sharding import ShardedData
from dialact.inference.word_rows import WordRows
from dialact.models import emission
from dialact.models.counts import view_totals
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.model import Model
from dialact.models.priors.dirichlet_process import DirichletProcess
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import START, Cells

StickModel: TypeAlias = DirichletProcess | HierarchicalProcess
"""A model whose weights are the sticks of a Dirichlet process."""

TINY = 1e-200
"""The least weight of a stick where it is a Dirichlet's parameter, which must be positive."""


def log_hyperprior(model: Model, name: str) -> np.ndarray | float:
    """Return the log-density of a hyperparameter's logarithm, or 0 where it is fixed."""
    prior = model.hyperprior(name)
    return 0.0 if prior is None else np.asarray(prior.log_density(getattr(model, name)))


def stick_weights(log_weights: Float[np.ndarray, " state"]) -> Float[np.ndarray, " state"]:
    """Leave the log scale, with no weight at zero."""
    return np.asarray(np.maximum(np.exp(log_weights), TINY))


def log_path_prior(
    model: StickModel,
    transitions: Real[np.ndarray, "row state"],
    log_weights: Real[np.ndarray, " state"],
) -> float:
    """Return ``log p(z | β)``, with the HDP-HMM's rows integrated out."""
    if not isinstance(model, HierarchicalProcess):
        return float(transitions[START] @ log_weights)
    return model.log_probability(Cells.of(transitions), stick_weights(log_weights))


@dataclass(frozen=True, eq=False)
class TruncatedModel:
    """A model, its data, and the number of sticks."""

    model: Model
    data: Dialogues
    truncation: int

    def __post_init__(self) -> None:
        if not self.model.has_sticks:
            raise InputError("Only dpmm, hdp-hmm and acts have a truncated form.")
        self.data.check_truncation(self.truncation)

    def __reduce__(self) -> tuple[type, tuple[Model, Dialogues, int]]:
        # Arrays on this process's devices do not travel.
        return type(self), (self.model, self.data, self.truncation)

    @cached_property
    def sharded(self) -> ShardedData:
        """The data on JAX's devices."""
        return ShardedData(self.data, self.model.sequential, self.truncation)

    @cached_property
    def base(self) -> Float[np.ndarray, " word"]:
        """Each word's pseudo-count at a smoothing of 1."""
        return np.asarray(self.model.power * emission.base_measure(self.model, self.data))

    @cached_property
    def rows(self) -> WordRows:
        """The same for compiled code."""
        return WordRows.of(self.data, self.base)

    def word_prior(self, smoothing: Float[np.ndarray, " view"]) -> Float[np.ndarray, " word"]:
        """Return the parameters of a state's Dirichlet priors."""
        return np.asarray(smoothing[self.data.views] * self.base)

    def word_evidence(self, words: Real[np.ndarray, "word state"]) -> emission.Evidence:
        """Gather the tempered counts that are not zero."""
        tempered = self.model.power * words
        return emission.Evidence.from_counts(tempered, view_totals(self.data.views, tempered))

    def log_likelihood(
        self, evidence: emission.Evidence, smoothing: Float[np.ndarray, " view"]
    ) -> Float[np.ndarray, " view"]:
        """Return ``log p(x | z)`` of each view, with ``φ`` integrated out."""
        return emission.log_likelihood(evidence, self.word_prior(smoothing), self.data.views)

    def at_traces(self, traces: Mapping[str, Any]) -> StickModel:
        """Return the model at these hyperparameters. Missing ones are at their first values."""
        return cast(StickModel, self.model.at_traces(traces, self.data.num_views))
