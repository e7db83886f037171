"""Blocked Gibbs on the truncated stick-breaking DPMM and HDP-HMM (Ishwaran and James, 2001).

A sweep draws ``φ`` and ``π``, and then the states of all dialogues at once. With ``φ`` and ``π``
integrated out again, it updates the order of the sticks, their weights and the hyperparameters.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int, UInt

from dialact.inference import hyperparameters
from dialact.inference.hmm.parameters import Counts, Parameters, pinned_states
from dialact.inference.hyperparameters import Hyperparameter
from dialact.inference.kernel import Info, Snapshot
from dialact.inference.streams import draw_keys
from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.start import DEFAULT_SWEEPS, Starts, start_of
from dialact.inference.truncated.target import (
    StickModel,
    TruncatedModel,
    log_path_prior,
    stick_weights,
)
from dialact.inference.word_rows import WordRows, view_slots, with_totals
from dialact.inference.xla import sequential_jit
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.emission import draw_log_words
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.priors.hierarchical import Franchise, HierarchicalProcess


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


class _Drawn(NamedTuple):
    """What is drawn given a partition, with the words' log-likelihood after it."""

    smoothing: Any
    log_likelihood: Any
    tables: Any = None
    transition_concentration: Any = None


@sequential_jit
def _resample(
    keys: UInt[Array, "3 2"],
    rows: WordRows,
    words: Float[Array, "row state"],
    smoothing: Hyperparameter,
    of_rows: tuple[Hyperparameter, Franchise, Array, Array] | None,
) -> _Drawn:
    """Draw the smoothing and, of an HDP-HMM, how often each stick was chosen, and ``α``."""
    # The counts and the base already carry the power.
    value = hyperparameters.sample_smoothing(keys[0], smoothing, rows, words, 1).value
    drawn = _Drawn(value, rows.log_likelihood(words, value).sum())
    if of_rows is None:
        return drawn
    alpha, franchise, counts, weights = of_rows
    tables = hyperparameters.sample_table_counts(keys[1], franchise, counts, weights)
    arguments = alpha, franchise, counts.sum(axis=1), tables.sum()
    alpha = hyperparameters.sample_transition_concentration(keys[2], *arguments)
    return drawn._replace(tables=tables, transition_concentration=alpha.value)


def sample_given_partition(
    rng: np.random.Generator, target: TruncatedModel, state: BlockedState
) -> tuple[Float[np.ndarray, " state"], StickModel, float]:
    """Return how often each stick was chosen, the new hyperparameters, and ``log p(x | z)``."""
    data, hyper, of_rows = target.data, state.hyper, None
    words = with_totals(data, hyper.power * state.counts.words)
    smoothing = Hyperparameter.of(hyper, "smoothing", view_slots(data))
    if hyper.sequential:
        arrays = map(np.float32, (state.counts.transitions, stick_weights(state.log_weights)))
        franchise = hyper.seating(data.num_utterances, target.truncation)
        of_rows = Hyperparameter.of(hyper, "transition_concentration"), franchise, *arrays
    arguments: tuple[Any, ...] = draw_keys(rng, 3), target.rows, words, smoothing, of_rows
    with jax.enable_x64():
        drawn = jax.device_get(_resample(*arguments))
    values = drawn._asdict() | {"smoothing": drawn.smoothing[: data.num_views]}
    drawn_now = {name: np.float64(values[name]) for name in hyper.inferred if name in values}
    tables = state.counts.sizes if drawn.tables is None else np.float64(drawn.tables)
    return np.asarray(tables), hyper.at(**drawn_now), float(drawn.log_likelihood)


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

        tables, hyper, of_words = sample_given_partition(rng, target, state)
        order = sticks.sample_order(rng, tables, hyper.concentration)
        tables, counts = tables[order], state.counts.reordered(order)
        gamma = sticks.sample_concentration(
            rng, tables, hyper.concentration, hyper.concentration_prior
        )
        log_weights = sticks.sample_log_weights(rng, tables, gamma)
        hyper = hyper.at(concentration=gamma)
        of_paths = log_path_prior(hyper, counts.transitions, log_weights)
        info = {
            "log_joint": of_words + of_paths,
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
