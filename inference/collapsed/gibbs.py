"""Collapsed Gibbs sampling for `crp`, `ihmm`, `dpmm`, `hdp-hmm` and `acts`."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.collapsed.conditionals import resample
from dialact.inference.collapsed.layout import Layout, arrange, utterance_slots, with_totals
from dialact.inference.collapsed.moves.split_merge import UNIFORMS_PER_PROPOSAL, split_and_merge
from dialact.inference.collapsed.sweep import Prior, sweep
from dialact.inference.collapsed.tables import UNSEATED, Index, Tables, count
from dialact.inference.hyperparameters import Hyperparameters
from dialact.inference.kernel import Snapshot, Statistics
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure, paper_count, urn_count
from dialact.models.errors import InputError
from dialact.models.seating import Concentrations, seating_rule

INITIAL_CLUSTERS = (1, 64, 8, 32)
"""How many random clusters successive chains of an exact model start from."""

MAX_STATES = 16_384
"""The most slots of a sequential model, whose transition counts then take 2 GB a chain."""

_CAPACITIES = (24, 48, 80, *(factor << shift for shift in range(6, 24) for factor in (2, 3)))
"""A sweep pays for every slot, and a run for compiling every capacity that it uses."""

_SMALL_CORPUS = 10_000
"""With fewer utterances, compiling an exact model for few slots takes longer than it saves."""

_SPARE_SLOTS = 4
_MAX_PROPOSALS = 64
_MEMBERS, _MEMBERS_PER_UTTERANCE = 1024, 0.05
"""What the split-merge proposals of one sweep may cost, in members dealt: the sum of the two."""


class State(NamedTuple):
    """A partition with its counts, and the hyperparameters."""

    tables: Tables
    hyper: Hyperparameters


def capacity_for(num_clusters: int) -> int:
    """Return the least standard number of slots that leaves one free."""
    return _CAPACITIES[bisect_right(_CAPACITIES, num_clusters)]


def _with_weights(tables: Tables, weights: Any) -> Tables:
    """Hold the weights in NumPy, which a compiled call takes in faster than `device_put` does."""
    copy: Any = np.array(weights, np.float32)
    return tables._replace(weights=copy)


@dataclass(frozen=True, eq=False)
class CollapsedGibbs:
    """A `Kernel` that reseats every utterance in each step.

    A step of an exact model then proposes splits and merges, and resamples the global weights and
    the hyperparameters. Under the paper's rules, step 0 is the sequential first seating.

    Attributes
    ----------
    split_merge
        Whether an exact model makes split-merge proposals.
    initial_clusters
        Start from this many random clusters. By default the chains of an exact model start apart,
        at `INITIAL_CLUSTERS`.
    """

    model: Model
    data: Dialogues
    split_merge: bool = True
    initial_clusters: int | None = None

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
        model, pins = self.model, self.data.pins
        labels = np.full(len(pins), UNSEATED)
        if model.exact or self.initial_clusters:
            number = self.initial_clusters or INITIAL_CLUSTERS[chain % len(INITIAL_CLUSTERS)]
            labels = rng.integers(min(number, len(pins)), size=len(pins))
        labels = np.where(pins == FREE, labels, pins)
        in_use = np.bincount(labels + 1)[1:] > 0
        hyper = Hyperparameters(
            model.concentration,
            model.transition_concentration,
            np.full(self.data.num_views, model.smoothing),
        )
        weights = np.append(in_use, [True]) / (in_use.sum() + 1)
        return State(self._count(labels, weights, self._capacity(len(in_use))), hyper)

    def step(self, rng: np.random.Generator, state: State, sweep: int) -> tuple[State, Statistics]:
        """Run one sweep, with the moves that follow it."""
        prior = self._prior(state.hyper)
        tables = self._reseat(rng, self._shrink(state.tables), prior)
        if self.model.exact and self.split_merge:
            tables = self._split_and_merge(rng, tables, prior)
        hyper, weights, log_joint = resample(
            rng, self.model, self.data, self._base, tables, state.hyper
        )
        state = State(_with_weights(tables, weights), hyper)
        return state, {"log_joint": log_joint, **hyper.resampled(self.model)}

    def labels(self, state: State) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's slot."""
        return self._labels(state.tables)

    def snapshot(self, state: State) -> Snapshot:
        """Return the state as plain arrays."""
        arrays = {"labels": self.labels(state), "weights": state.tables.weights}
        return {name: np.array(value) for name, value in (arrays | state.hyper._asdict()).items()}

    def restore(self, snapshot: Snapshot) -> State:
        """Rebuild the state that `snapshot` was taken from."""
        weights = snapshot["weights"]
        hyper = Hyperparameters(
            float(snapshot["concentration"]),
            float(snapshot["transition_concentration"]),
            snapshot["smoothing"],
        )
        return State(self._count(snapshot["labels"], weights, len(weights) - 1), hyper)

    def _labels(self, tables: Tables) -> Int[np.ndarray, " utterance"]:
        return np.asarray(tables.labels)[: self.data.num_utterances].copy()

    def _capacity(self, num_clusters: int) -> int:
        is_small = self.model.exact and self.data.num_utterances < _SMALL_CORPUS
        return capacity_for(max(num_clusters, is_small * max(INITIAL_CLUSTERS)))

    def _count(self, labels: np.ndarray, weights: np.ndarray, capacity: int) -> Tables:
        if self.model.sequential and capacity > MAX_STATES:
            raise InputError(
                f"The sampler opened {MAX_STATES:,} states, the most that dialact holds: short "
                "utterances are running away into states of their own. Fit fewer dialogues, or "
                "use the model hdp-hmm."
            )
        spare = np.zeros(capacity + 1 - len(weights))
        weights = np.concatenate([weights[:-1], spare, weights[-1:]])
        return count(self.data, labels, weights, self.model.sequential)

    def _shrink(self, tables: Tables) -> Tables:
        """Give up slots that are well clear of being needed, since a sweep pays for each."""
        capacity = self._capacity(int(1.1 * float(tables.num_clusters)) + _SPARE_SLOTS)
        if capacity >= tables.capacity:
            return tables
        slots, labels = np.unique(self._labels(tables), return_inverse=True)
        if slots[0] == UNSEATED:
            return tables
        return self._count(labels, np.asarray(tables.weights)[[*slots, -1]], capacity)

    def _with_growth(
        self, tables: Tables, run: Callable[[Tables, Any], tuple[Tables, Index]], stop: int
    ) -> Tables:
        """Call a compiled loop until it reaches `stop`, adding slots whenever they run out."""
        done = 0
        while done < stop:
            if float(tables.num_clusters) == tables.capacity:
                larger = capacity_for(tables.capacity)
                tables = self._count(self._labels(tables), np.asarray(tables.weights), larger)
            tables, reached = run(_with_weights(tables, tables.weights), np.int32(done))
            done = int(reached)
        return tables

    def _prior(self, hyper: Hyperparameters) -> Prior:
        model = self.model
        values = *hyper[:2], model.stickiness, model.transition_floor
        pseudo_counts = with_totals(self.data, hyper.smoothing[self.data.views] * self._base, 2)
        seating = Concentrations(*np.array(values, np.float32))
        return Prior._make((seating, pseudo_counts, np.float32(model.power)))

    def _uniforms(self, rng: np.random.Generator) -> Float[np.ndarray, "utterance 2"]:
        uniforms = np.empty((utterance_slots(self.data), 2), np.float32)
        rng.random(dtype=np.float32, out=uniforms[: self.data.num_utterances])
        return uniforms

    def _reseat(self, rng: np.random.Generator, tables: Tables, prior: Prior) -> Tables:
        uniforms, seating = self._uniforms(rng), seating_rule(self.model)
        counting = urn_count if self.model.exact else paper_count

        def run(tables: Tables, first: Any) -> tuple[Tables, Index]:
            arguments: tuple[Any, ...] = tables, self._layout, prior, uniforms, first
            return sweep(
                *arguments, seating=seating, counting=counting, tempered=self.model.power < 1
            )

        return self._with_growth(tables, run, self.data.num_utterances)

    def _split_and_merge(self, rng: np.random.Generator, tables: Tables, prior: Prior) -> Tables:
        size = self.data.num_utterances
        stop = min(_MAX_PROPOSALS, size)
        budget = np.float32((_MEMBERS + _MEMBERS_PER_UTTERANCE * size) / _MAX_PROPOSALS)
        uniforms = rng.random((_MAX_PROPOSALS, UNIFORMS_PER_PROPOSAL), np.float32)

        def run(tables: Tables, first: Any) -> tuple[Tables, Index]:
            sides = self._uniforms(rng).ravel()
            proposals: tuple[Any, ...] = uniforms, sides, first, np.int32(stop), budget
            return split_and_merge(tables, self._layout, prior, *proposals)

        return self._with_growth(tables, run, stop)
