"""Collapsed Gibbs sampling under any prior: its starts, its slots and its traces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int, UInt

from dialact.inference.annealing import PEAKS, power_shares
from dialact.inference.collapsed.conditionals import by_metropolis
from dialact.inference.collapsed.layout import Layout, arrange
from dialact.inference.collapsed.moves.proposal import KINDS, Proposals
from dialact.inference.collapsed.partition import UNSEATED, Partition, count
from dialact.inference.collapsed.slots import capacity_for, fewest_clusters, fitted
from dialact.inference.collapsed.step import (
    MOST_LABELS,
    MOST_STEPS,
    Chain,
    Plan,
    Position,
    Record,
    take_steps,
)
from dialact.inference.draws import size_statistics
from dialact.inference.hyperparameters import Hyperparameter
from dialact.inference.kernel import Info, Snapshot, Trace, joined
from dialact.inference.streams import draw_keys
from dialact.inference.word_rows import WordRows, view_slots
from dialact.inference.xla import padded
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure
from dialact.models.model import Model, trace_names

INITIAL_CLUSTERS = (1, 32, 8, 16)
"""How many random clusters successive chains of an exact model start from."""

_SMALL_CORPUS = 100_000
"""With fewer utterances, chains that start apart all get the same slots, to compile only once."""

_MOST_WORK = 2**28
"""Tokens times slots in one compiled call, which Ctrl-C has to wait for: about 0.2 seconds."""


class State(NamedTuple):
    """A partition, the model at the present hyperparameters, and how high the annealing rises."""

    partition: Partition
    model: Model
    peak: float


@dataclass(frozen=True, eq=False)
class CollapsedGibbs:
    """A `Kernel` that reseats every utterance in each step.

    A step of an exact model then proposes moves of many utterances at once, and resamples the
    hyperparameters. Under the paper's rules, step 0 is the sequential first seating.

    Attributes
    ----------
    split_merge
        Whether an exact model proposes those moves.
    initial_clusters
        Start from this many random clusters. By default the chains of an exact model start apart,
        at `INITIAL_CLUSTERS`.
    annealing
        How many of the first sweeps are annealed. They must all be warm-up.
    reseats
        False leaves out the reseating, to study the other moves alone.
    """

    model: Model
    data: Dialogues
    split_merge: bool = True
    initial_clusters: int | None = None
    annealing: int = 0
    reseats: bool = True

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _layout(self) -> tuple[Layout, WordRows]:
        rows = WordRows.of(self.data, base_measure(self.model, self.data))
        return arrange(self.data, self.model.exact), rows

    @cached_property
    def _proposals(self) -> Proposals:
        return Proposals.for_corpus(self.data.num_utterances, self.model.exact and self.split_merge)

    @property
    def _least_capacity(self) -> int:
        start_apart = self.model.exact and not self.initial_clusters
        is_small = self.data.num_utterances < _SMALL_CORPUS
        return capacity_for(max(INITIAL_CLUSTERS) if start_apart and is_small else 0)

    def init(self, rng: np.random.Generator, chain: int) -> State:
        """Return the first state of a chain."""
        size = self.data.num_utterances
        if not (self.model.exact or self.initial_clusters):
            return self.start_at(np.full(size, UNSEATED))
        number = self.initial_clusters or INITIAL_CLUSTERS[chain % len(INITIAL_CLUSTERS)]
        state = self.start_at(rng.integers(min(number, size), size=size))
        return state._replace(peak=PEAKS[chain % len(PEAKS)])

    def start_at(self, labels: Int[np.ndarray, " utterance"]) -> State:
        """Return the state with these clusters, but for the pins, and equal global weights."""
        labels = np.where(self.data.pins == FREE, labels, self.data.pins)
        in_use = np.bincount(labels + 1)[1:] > 0
        weights = np.zeros(max(capacity_for(len(in_use)), self._least_capacity) + 1)
        weights[np.append(np.flatnonzero(in_use), -1)] = 1 / (in_use.sum() + 1)
        return self.restore({"labels": labels, "weights": weights})

    def step(self, rng: np.random.Generator, state: State, sweep: int) -> tuple[State, Info]:
        """Run one sweep, with the moves that follow it."""
        state, trace, _ = self.steps(draw_keys(rng, 1), state, sweep)
        return state, {name: values.item() for name, values in trace.items()}

    def steps(
        self, keys: UInt[np.ndarray, "sweep 2"], state: State, first: int
    ) -> tuple[State, Trace, list[Int[np.ndarray, " utterance"]]]:
        """Run a sweep for each key, from sweep number `first`, or as many as one call should."""
        size = self.data.num_utterances
        work = (len(self.data.tokens) + size) * state.partition.capacity
        keys = keys[: min(MOST_STEPS, _MOST_WORK // work + 1, MOST_LABELS // size + 1)]
        shares = power_shares(first + np.arange(len(keys)), self.annealing, state.peak)
        (partition, model, _), traces, partitions, done = state, [], [], 0
        smoothing = Hyperparameter.of(model, "smoothing", view_slots(self.data))
        values = {name: Hyperparameter.of(model, name) for name in model.seating_values()}
        rest = smoothing, values, Position._make((*np.zeros(4, np.int32), np.zeros(6, np.int32)))
        while done < len(keys):
            chain, plan = Chain(partition, *rest), self._plan(keys, shares, partition.capacity)
            arguments = chain, Record.blank(chain), *self._layout, plan
            with jax.enable_x64():
                chain, records, labels = take_steps(*arguments, form=model.form, exact=model.exact)
            # They go back in as NumPy arrays, as at first, or JAX would compile again.
            rest, records = jax.tree.map(np.asarray, (chain[1:], records))
            taken, done = np.s_[done : int(rest[2].step)], int(rest[2].step)
            records = jax.tree.map(itemgetter(taken), records)
            traces.append(self._trace(model, records, keys[taken], shares[taken]))
            partitions += list(np.asarray(labels)[: done * size].reshape(done, size)[taken])
            if len(records.log_joint):
                model = model.at_traces(_last(traces[-1]), self.data.num_views)
            partition = fitted(self.data, chain.partition, self._least_capacity)
        return State(partition, model, state.peak), joined(traces), partitions

    def run(self, rng: np.random.Generator, state: State, num_sweeps: int) -> State:
        """Return the state after a chain's first sweeps."""
        keys, done = draw_keys(rng, num_sweeps), 0
        while done < num_sweeps:
            state, trace, _ = self.steps(keys[done:], state, done)
            done += len(trace["log_joint"])
        return state

    def labels(self, state: State) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's slot."""
        return np.asarray(state.partition.labels)[: self.data.num_utterances].copy()

    def snapshot(self, state: State) -> Snapshot:
        """Return the state as plain arrays."""
        arrays = {"labels": self.labels(state), "weights": np.array(state.partition.weights)}
        arrays["peak"] = np.array(state.peak)
        return arrays | {name: np.array(getattr(state.model, name)) for name in self.model.inferred}

    def restore(self, snapshot: Snapshot) -> State:
        """Rebuild the state that `snapshot` was taken from."""
        partition = count(self.data, snapshot["labels"], snapshot["weights"], self.model.sequential)
        model = self.model.at_traces(snapshot, self.data.num_views)
        model.seating(self.data.num_utterances, partition.capacity)  # This checks the rule.
        return State(partition, model, float(snapshot.get("peak", PEAKS[0])))

    def _plan(
        self, keys: UInt[np.ndarray, "sweep 2"], shares: Float[np.ndarray, " sweep"], capacity: int
    ) -> Plan:
        model, size = self.model, self.data.num_utterances
        fields: Sequence[Any] = (
            padded(keys, MOST_STEPS),
            padded((shares * model.power).astype(np.float32), MOST_STEPS),
            np.int32(len(keys)),
            np.bool_(self.reseats),
            self._proposals,
            np.int32(fewest_clusters(capacity, self._least_capacity)),
            None if model.form else model.seating(size, capacity),
        )
        return Plan._make(fields)

    def _trace(
        self,
        before: Model,
        records: Any,
        keys: UInt[np.ndarray, "sweep 2"],
        shares: Float[np.ndarray, " sweep"],
    ) -> Trace:
        """Name what the steps recorded. A Metropolis step was accepted if its value changed."""
        model, size = self.model, self.data.num_utterances
        tally = records.tally.T
        trace = size_statistics(records.sizes) | {"acceptance_reseat": records.moved / size}
        if model.exact:
            trace["annealing"] = shares
        if model.exact and self.split_merge:
            for kind, tried, made in zip(KINDS, tally[:3], tally[3:], strict=True):
                trace[f"acceptance_{kind}"] = made / np.maximum(tried, 1)
        for name in model.inferred:
            is_smoothing = name == "smoothing"
            values = records.smoothing if is_smoothing else records.values[name][:, None]
            values = values[:, : self.data.num_views]
            trace.update(zip(trace_names(name, values.shape[1]), values.T, strict=True))
            if is_smoothing or name in by_metropolis(model):
                earlier = np.vstack([np.float32(getattr(before, name)), values])[:-1]
                trace[f"acceptance_{name}"] = np.mean(values != earlier, axis=1)
        latent = model.draw_latent(keys[:, 0] / 2**32, size, trace["num_clusters"])
        return trace | {"log_joint": records.log_joint} | latent


def _last(trace: Trace) -> Info:
    return {name: values[-1] for name, values in trace.items()}
