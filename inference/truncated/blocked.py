"""Blocked Gibbs on the truncated stick-breaking DPMM and HDP-HMM (Ishwaran and James, 2001).

A sweep draws ``φ`` and ``π``, and then the states of all dialogues at once. With ``φ`` and ``π``
integrated out again, it updates the order of the sticks, their weights and the hyperparameters.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference import hyperparameters
from dialact.inference.hmm.parameters import Counts, Parameters, pinned_states
from dialact.inference.kernel import Info, Snapshot
from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.start import DEFAULT_SWEEPS, Starts, start_of
from dialact.inference.truncated.target import (
    StickModel,
    TruncatedModel,
    log_path_prior,
    stick_weights,
)
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.emission import draw_log_words
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import Cells


class BlockedState(NamedTuple):
    """A partition with its counts, the sticks' weights ``log β``, and the hyperparameters."""

    labels: Int[np.ndarray, " utterance"]
    counts: Counts
    log_weights: Float[np.ndarray, " state"]
    hyper: StickModel


def sample_parameters(
    rng: np.random.Generator, target: TruncatedModel, state: BlockedState
) -> Parameters:
    """Draw ``φ | z`` and ``π | z, β``."""
    power, (words, transitions) = target.model.power, state.counts
    shapes = target.word_prior(state.hyper.smoothing)[:, None] + power * words
    log_words = power * draw_log_words(rng, target.data.views, shapes)
    if isinstance(state.hyper, HierarchicalProcess):
        prior = state.hyper.row_pseudo_counts(stick_weights(state.log_weights), len(transitions))
        log_rows = log_dirichlet_variates(rng, (prior + transitions).T).T
    else:
        log_rows = state.log_weights[None]
    return Parameters(log_words, log_rows, pinned_states(target.data, state.labels))


def sample_tables(
    rng: np.random.Generator, state: BlockedState
) -> tuple[Float[np.ndarray, " state"], StickModel]:
    """Draw how often each stick was chosen, and then the HDP-HMM's ``α``."""
    hyper = state.hyper
    if not isinstance(hyper, HierarchicalProcess):
        return state.counts.sizes, hyper
    cells, weights = Cells.of(state.counts.transitions), stick_weights(state.log_weights)
    tables = hyperparameters.sample_table_counts(rng, hyper, cells, weights)
    alpha = hyperparameters.sample_transition_concentration(rng, hyper, cells, tables.sum())
    return tables, hyper.at(transition_concentration=alpha)


class BlockedGibbs:
    """The blocked sampler, as a `Kernel`.

    Parameters
    ----------
    model, data
        An exact model, and the dialogues. They are shared among all of JAX's devices.
    truncation
        The number of sticks. See `dialact.inference.truncated.level.truncation_binds`.
    starts
        Where the chains start. See `dialact.inference.truncated.start`.
    """

    def __init__(
        self,
        model: Model,
        data: Dialogues,
        truncation: int = DEFAULT_TRUNCATION,
        starts: Starts = DEFAULT_SWEEPS,
    ) -> None:
        self.target, self.starts = TruncatedModel(model, data, truncation), starts

    def init(self, rng: np.random.Generator, chain: int) -> BlockedState:
        """Draw every utterance's stick, given the chain's start."""
        q = start_of(rng, self.target, chain, self.starts)
        labels = self.target.sharded.sample(rng, mean_field.expected_log_parameters(self.target, q))
        log_weights = sticks.sample_log_weights(rng, q.tables, q.hyper.concentration)
        return self._state(labels, log_weights, q.hyper)

    def step(
        self, rng: np.random.Generator, state: BlockedState, sweep: int
    ) -> tuple[BlockedState, Info]:
        """Run one sweep."""
        target, hyper = self.target, state.hyper
        labels = target.sharded.sample(rng, sample_parameters(rng, target, state))
        state = self._state(labels, state.log_weights, hyper)

        tables, hyper = sample_tables(rng, state)
        order = sticks.sample_order(rng, tables, hyper.concentration)
        tables, counts = tables[order], state.counts.reordered(order)
        gamma = sticks.sample_concentration(
            rng, tables, hyper.concentration, hyper.concentration_prior
        )
        log_weights = sticks.sample_log_weights(rng, tables, gamma)
        # The evidence and the base already carry the power.
        evidence = target.word_evidence(counts.words)
        smoothing = hyperparameters.sample_smoothing(
            rng, hyper, evidence, target.base, target.data.views, power=1.0
        )
        hyper = hyper.at(concentration=gamma, smoothing=smoothing.values)
        of_paths = log_path_prior(hyper, counts.transitions, log_weights)
        info = {
            "log_joint": float(smoothing.log_likelihoods.sum()) + of_paths,
            "last_stick": float(np.exp(log_weights[-1])),
        }
        state = BlockedState(np.argsort(order)[labels], counts, log_weights, hyper)
        return state, info | hyper.traces()

    def labels(self, state: BlockedState) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's stick."""
        return state.labels

    def snapshot(self, state: BlockedState) -> Snapshot:
        """Return the state as plain arrays."""
        values = {"labels": state.labels.astype(np.int32), "log_weights": state.log_weights}
        return values | {
            name: np.array(getattr(state.hyper, name)) for name in state.hyper.inferred
        }

    def restore(self, snapshot: Snapshot) -> BlockedState:
        """Rebuild the state that `snapshot` was taken from."""
        hyper = self.target.at_traces(snapshot)
        return self._state(snapshot["labels"], snapshot["log_weights"], hyper)

    def _state(
        self, labels: np.ndarray, log_weights: np.ndarray, hyper: StickModel
    ) -> BlockedState:
        target = self.target
        counts = Counts.of(target.model, target.data, labels, target.truncation)
        return BlockedState(labels, counts, log_weights, hyper)
