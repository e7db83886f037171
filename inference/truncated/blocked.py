"""Blocked Gibbs on the truncated stick-breaking DPMM and HDP-HMM (Ishwaran and James, 2001).

A sweep draws ``φ`` and ``π``, and then the states of all dialogues at once. With ``φ`` and ``π``
integrated out again, it updates the order of the sticks, their weights and the hyperparameters.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference import hyperparameters
from dialact.inference.hmm.parameters import Counts, Parameters, pinned_states
from dialact.inference.hyperparameters import Hyperparameters, log_gamma_variates
from dialact.inference.kernel import Snapshot, Statistics
from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.ascent import Ascent, starting_factors
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.target import TruncatedModel
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues

START_ITERATIONS = 100
"""The most passes over the data that the search for a chain's start may take."""


class BlockedState(NamedTuple):
    """A partition with its counts, the sticks' weights ``log β``, and the hyperparameters."""

    labels: Int[np.ndarray, " utterance"]
    counts: Counts
    log_weights: Float[np.ndarray, " state"]
    hyper: Hyperparameters


def sample_log_dirichlet(
    rng: np.random.Generator,
    shapes: Float[np.ndarray, "cell column"],
    groups: Int[np.ndarray, " cell"],
) -> Float[np.ndarray, "cell column"]:
    """Draw the logarithm of a Dirichlet for each column and each run of equal `groups`."""
    logs = log_gamma_variates(rng, shapes)
    for group in np.split(logs, np.flatnonzero(np.diff(groups)) + 1):
        group -= group.max(axis=0)
        # Terms this small add nothing, and subnormal ones are slow.
        group -= np.log(np.exp(np.maximum(group, -50)).sum(axis=0))
    return logs


def sample_parameters(
    rng: np.random.Generator, target: TruncatedModel, state: BlockedState
) -> Parameters:
    """Draw ``φ | z`` and ``π | z, β``."""
    power, (words, transitions) = target.model.power, state.counts
    shapes = target.word_prior(state.hyper.smoothing)[:, None] + power * words
    log_words = power * sample_log_dirichlet(rng, shapes, target.data.views)
    if target.model.sequential:
        shapes = target.row_prior(state.log_weights, state.hyper)[0] + transitions
        log_rows = sample_log_dirichlet(rng, shapes.T, np.zeros(target.truncation, int)).T
    else:
        log_rows = state.log_weights[None]
    return Parameters(log_words, log_rows, pinned_states(target.data, state.labels))


def sample_tables(
    rng: np.random.Generator, target: TruncatedModel, state: BlockedState
) -> tuple[Float[np.ndarray, " state"], float]:
    """Draw how often each stick was chosen, and then the HDP-HMM's ``α``."""
    model, transitions = target.model, state.counts.transitions
    alpha = state.hyper.transition_concentration
    if not model.sequential:
        return state.counts.sizes, alpha
    prior, totals = target.row_prior(state.log_weights, state.hyper)
    rows, states = np.nonzero(transitions)
    shared = prior[0, states]  # The start row has no stickiness.
    per_cell = hyperparameters.sample_table_counts(
        rng, transitions[rows, states], shared, prior[rows, states] - shared
    )
    alpha = hyperparameters.sample_concentration(
        rng,
        alpha,
        model.transition_concentration_prior,
        per_cell.sum(),
        transitions.sum(axis=1),
        totals - alpha,
    )
    return np.bincount(states, per_cell, target.truncation), alpha


class BlockedGibbs:
    """The blocked sampler, as a `Kernel`.

    Parameters
    ----------
    model, data
        An exact model, and the dialogues. They are shared among all of JAX's devices.
    truncation
        The number of sticks. See `dialact.inference.truncated.level.truncation_binds`.
    """

    def __init__(self, model: Model, data: Dialogues, truncation: int = DEFAULT_TRUNCATION) -> None:
        self.target = TruncatedModel(model, data, truncation)

    def init(self, rng: np.random.Generator, chain: int) -> BlockedState:
        """Start from few or many clusters, by the chain's number, and climb to a mode nearby.

        Left to itself, the sampler takes thousands of sweeps to open a cluster or drop a copy.
        """
        ascent = Ascent(self.target, starting_factors(rng, self.target, chain), START_ITERATIONS)
        ascent.search(rng)
        q = ascent.q
        labels = self.target.passes.sample(rng, mean_field.expected_log_parameters(self.target, q))
        log_weights = sticks.sample_log_weights(rng, q.tables, q.hyper.concentration)
        return self._state(labels, log_weights, q.hyper)

    def step(
        self, rng: np.random.Generator, state: BlockedState, sweep: int
    ) -> tuple[BlockedState, Statistics]:
        """Run one sweep."""
        target, model, hyper = self.target, self.target.model, state.hyper
        labels = target.passes.sample(rng, sample_parameters(rng, target, state))
        state = self._state(labels, state.log_weights, hyper)

        tables, alpha = sample_tables(rng, target, state)
        order = sticks.sample_order(rng, tables, hyper.concentration)
        tables, counts = tables[order], state.counts.reordered(order)
        gamma = sticks.sample_concentration(
            rng, tables, hyper.concentration, model.concentration_prior
        )
        log_weights = sticks.sample_log_weights(rng, tables, gamma)
        smoothing, log_likelihood = hyperparameters.sample_smoothing(
            rng,
            hyper.smoothing,
            model.smoothing_prior,
            target.word_evidence(counts.words),
            target.base,
            target.data.views,
            power=1.0,  # The evidence and the base already carry it.
        )
        hyper = Hyperparameters(gamma, alpha, smoothing)
        statistics = {
            "log_joint": log_likelihood
            + target.log_path_prior(counts.transitions, log_weights, hyper),
            "last_stick": float(np.exp(log_weights[-1])),
        }
        state = BlockedState(np.argsort(order)[labels], counts, log_weights, hyper)
        return state, statistics | hyper.resampled(model)

    def labels(self, state: BlockedState) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's stick."""
        return state.labels

    def snapshot(self, state: BlockedState) -> Snapshot:
        """Return the state as plain arrays."""
        values = {"labels": state.labels.astype(np.int32), "log_weights": state.log_weights}
        return values | {name: np.asarray(x) for name, x in state.hyper._asdict().items()}

    def restore(self, snapshot: Snapshot) -> BlockedState:
        """Rebuild the state that `snapshot` was taken from."""
        hyper = Hyperparameters(
            float(snapshot["concentration"]),
            float(snapshot["transition_concentration"]),
            snapshot["smoothing"],
        )
        return self._state(snapshot["labels"], snapshot["log_weights"], hyper)

    def _state(
        self, labels: np.ndarray, log_weights: np.ndarray, hyper: Hyperparameters
    ) -> BlockedState:
        target = self.target
        counts = Counts.of(target.model, target.data, labels, target.truncation)
        return BlockedState(labels, counts, log_weights, hyper)
