"""A step of collapsed Gibbs sampling, under any prior."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.annealing import power_share
from dialact.inference.collapsed.conditionals import resample
from dialact.inference.collapsed.layout import Layout, arrange, utterance_slots, with_totals
from dialact.inference.collapsed.moves import split_merge
from dialact.inference.collapsed.moves.proposal import KINDS, Chances, num_proposals
from dialact.inference.collapsed.partition import UNSEATED, Partition, count
from dialact.inference.collapsed.slots import capacity_for, resized
from dialact.inference.collapsed.sweep import Prior, sweep
from dialact.inference.kernel import Info, Snapshot
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure, paper_count, urn_count
from dialact.models.model import Model

INITIAL_CLUSTERS = (1, 40, 8, 20)
"""How many random clusters successive chains of an exact model start from."""

_SMALL_CORPUS = 10_000
"""With fewer utterances, compiling an exact model for few slots takes longer than it saves."""

_SPARE_SLOTS = 4

Loop = Callable[[Partition, Prior, Any], tuple[Partition, Any]]
"""A compiled loop. It takes where to start, and returns where it stopped and then its tallies."""


class State(NamedTuple):
    """A partition with its counts, and the model at the present hyperparameters."""

    partition: Partition
    model: Model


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
    """

    model: Model
    data: Dialogues
    split_merge: bool = True
    initial_clusters: int | None = None
    annealing: int = 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _layout(self) -> Layout:
        return arrange(self.data, self.model.exact)

    @cached_property
    def _base(self) -> Float[np.ndarray, " word"]:
        return base_measure(self.model, self.data)

    def init(self, rng: np.random.Generator, chain: int) -> State:
        """Return the first state of a chain."""
        size = self.data.num_utterances
        if not (self.model.exact or self.initial_clusters):
            return self.start_at(np.full(size, UNSEATED))
        number = self.initial_clusters or INITIAL_CLUSTERS[chain % len(INITIAL_CLUSTERS)]
        return self.start_at(rng.integers(min(number, size), size=size))

    def start_at(self, labels: Int[np.ndarray, " utterance"]) -> State:
        """Return the state with these clusters, but for the pins, and equal global weights."""
        labels = np.where(self.data.pins == FREE, labels, self.data.pins)
        in_use = np.bincount(labels + 1)[1:] > 0
        weights = np.zeros(self._capacity(len(in_use)) + 1)
        weights[np.append(np.flatnonzero(in_use), -1)] = 1 / (in_use.sum() + 1)
        return self.restore({"labels": labels, "weights": weights})

    def step(self, rng: np.random.Generator, state: State, sweep: int) -> tuple[State, Info]:
        """Run one sweep, with the moves that follow it."""
        share = power_share(sweep, self.annealing)
        state = state._replace(model=state.model.at(power=share * self.model.power))
        state, info = self.reseat(rng, state)
        if self.model.exact:
            info["annealing"] = share
        if self.model.exact and self.split_merge:
            state, of_moves = self.split_and_merge(rng, state)
            info |= of_moves
        model, weights, drawn = resample(rng, state.model, self.data, self._base, state.partition)
        return State(state.partition.with_weights(weights), model), info | drawn

    def reseat(self, rng: np.random.Generator, state: State) -> tuple[State, Info]:
        """Draw each utterance's cluster in turn, given those of all the others."""
        uniforms, size = self._uniforms(rng), self.data.num_utterances
        counting = urn_count if self.model.exact else paper_count
        tempered = bool(state.model.power < 1)

        def run(partition: Partition, prior: Prior, first: Any) -> tuple[Partition, Any]:
            arguments: tuple[Any, ...] = partition, self._layout, prior, uniforms, first
            return sweep(*arguments, counting=counting, tempered=tempered)

        state, (moved,) = self._run(self._shrunk(state), run, size)
        return state, {"acceptance_reseat": moved / size}

    def split_and_merge(self, rng: np.random.Generator, state: State) -> tuple[State, Info]:
        """Propose to split clusters in two, to merge pairs of them, and to redivide pairs."""
        chances = Chances.drawn(rng, self.data.num_utterances)
        stop = num_proposals(self.data.num_utterances)

        def run(partition: Partition, prior: Prior, first: Any) -> tuple[Partition, Any]:
            arguments: tuple[Any, ...] = chances, first, np.int32(stop)
            return split_merge.split_and_merge(partition, self._layout, prior, *arguments)

        state, tally = self._run(state, run, stop)
        rates = zip(KINDS, tally[:3], tally[3:], strict=True)
        return state, {f"acceptance_{kind}": made / max(tried, 1) for kind, tried, made in rates}

    def labels(self, state: State) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's slot."""
        return np.asarray(state.partition.labels)[: self.data.num_utterances].copy()

    def snapshot(self, state: State) -> Snapshot:
        """Return the state as plain arrays."""
        arrays = {"labels": self.labels(state), "weights": np.array(state.partition.weights)}
        return arrays | {name: np.array(getattr(state.model, name)) for name in self.model.inferred}

    def restore(self, snapshot: Snapshot) -> State:
        """Rebuild the state that `snapshot` was taken from."""
        partition = count(self.data, snapshot["labels"], snapshot["weights"], self.model.sequential)
        return State(partition, self.model.at_traces(snapshot, self.data.num_views))

    def _capacity(self, num_clusters: int) -> int:
        if self.model.exact and self.data.num_utterances < _SMALL_CORPUS:
            num_clusters = max(num_clusters, *INITIAL_CLUSTERS)
        return capacity_for(num_clusters)

    def _shrunk(self, state: State) -> State:
        """Give up slots that are well clear of being needed, since a sweep pays for each."""
        partition = state.partition
        capacity = self._capacity(int(1.1 * np.asarray(partition.num_clusters)) + _SPARE_SLOTS)
        if capacity >= partition.capacity or UNSEATED in self.labels(state):
            return state
        return state._replace(partition=resized(self.data, partition, capacity))

    def _run(self, state: State, loop: Loop, stop: int) -> tuple[State, list[int]]:
        """Call a compiled loop until it reaches `stop`, adding slots whenever they run out."""
        partition, done, tallies = state.partition, 0, []
        while done < stop:
            if np.asarray(partition.num_clusters) == partition.capacity:
                partition = resized(self.data, partition, capacity_for(partition.capacity))
            prior = self._prior(state.model, partition.capacity)
            partition, report = loop(
                partition.with_weights(partition.weights), prior, np.int32(done)
            )
            done, *tally = np.asarray(report).tolist()
            tallies.append(tally)
        return State(partition, state.model), [sum(each) for each in zip(*tallies, strict=True)]

    def _prior(self, model: Model, capacity: int) -> Prior:
        pseudo_counts = with_totals(self.data, model.smoothing[self.data.views] * self._base, 2)
        seating = model.seating(self.data.num_utterances, capacity)
        return Prior._make((seating, pseudo_counts, np.float32(model.power)))

    def _uniforms(self, rng: np.random.Generator) -> Float[np.ndarray, "utterance 2"]:
        uniforms = np.empty((utterance_slots(self.data), 2), np.float32)
        rng.random(dtype=np.float32, out=uniforms[: self.data.num_utterances])
        return uniforms
