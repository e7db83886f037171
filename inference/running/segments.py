"""The driver's unit of work: a few sweeps of one chain, wherever an executor runs them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Int

from dialact.inference.draws import partition_statistics
from dialact.inference.kernel import Kernel, Snapshot
from dialact.inference.running.chains import Chain, may_be_kept
from dialact.models.counts import relabel_by_size


class LiveState:
    """Hands a kernel's state to the next segment, to save restoring it from its snapshot.

    It arrives empty in another process.
    """

    def __init__(self, state: Any = None) -> None:
        self._state = state

    def take(self) -> Any:
        """Return the state once, since a sweep uses it up, and None after that."""
        state, self._state = self._state, None
        return state

    def __reduce__(self) -> tuple[type["LiveState"], tuple[()]]:
        return LiveState, ()


@dataclass(frozen=True, eq=False)
class Segment:
    """An order to advance one chain.

    Attributes
    ----------
    sweeps
        The sweeps that the chain still has to run.
    snapshot, live
        Its state before the first of them.
    seconds, at_least
        Return once this much time has passed and this many sweeps are done.
    min_sweeps, num_warmup
        The earliest that the run can end, and its warm-up: these say which partitions to keep.
    """

    seed: int
    chain: int
    sweeps: range
    snapshot: Snapshot
    live: LiveState
    seconds: float
    at_least: int
    min_sweeps: int
    num_warmup: int | None


def sweep_rng(seed: int, chain: int, sweep: int) -> np.random.Generator:
    """Return a sweep's randomness, the same however the work is divided. Sweep -1 is the start."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain, sweep + 1)))


def run_segment(kernel: Kernel[Any], segment: Segment) -> tuple[Chain, LiveState]:
    """Run a segment's sweeps, and return the new stretch of its chain."""
    deadline = time.monotonic() + segment.seconds
    state = _first_state(kernel, segment)
    rows, partitions = [], {}
    for sweep in segment.sweeps:
        state, statistics = kernel.step(sweep_rng(segment.seed, segment.chain, sweep), state, sweep)
        labels = np.asarray(kernel.labels(state))
        rows.append(partition_statistics(labels) | statistics)
        if may_be_kept(sweep, segment.min_sweeps, segment.num_warmup):
            partitions[sweep] = _compact(labels)
        if len(rows) >= segment.at_least and time.monotonic() > deadline:
            break
    trace = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    # Copied, because the next sweep may write into the state while a checkpoint is being saved.
    snapshot = {name: np.array(value) for name, value in kernel.snapshot(state).items()}
    return Chain(trace, partitions, snapshot), LiveState(state)


def _first_state(kernel: Kernel[Any], segment: Segment) -> Any:
    if segment.sweeps.start == 0:
        return kernel.init(sweep_rng(segment.seed, segment.chain, -1), segment.chain)
    if (state := segment.live.take()) is not None:
        return state
    return kernel.restore({name: value.copy() for name, value in segment.snapshot.items()})


def _compact(labels: Int[np.ndarray, " utterance"]) -> Int[np.ndarray, " utterance"]:
    """Renumber clusters by size, in the smallest signed type that also holds their count."""
    labels = relabel_by_size(labels)
    return labels.astype(np.min_scalar_type(-int(labels.max()) - 2))
