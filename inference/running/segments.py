"""The driver's unit of work: a few sweeps of one chain, wherever an executor runs them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Int, UInt

from dialact.inference.draws import partition_statistics
from dialact.inference.kernel import Kernel, Snapshot, Trace, joined
from dialact.inference.running.chains import Chain, may_be_kept
from dialact.models.counts import relabel_by_size

_MOST_AT_ONCE = 64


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


def sweep_keys(seed: int, chain: int, sweeps: range) -> UInt[np.ndarray, "sweep 2"]:
    """Return the same for a kernel that takes `steps`."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(chain,))).advance(sweeps.start)
    return np.asarray(stream.random_raw(len(sweeps))).view(np.uint32).reshape(-1, 2)


def run_segment(kernel: Kernel[Any], segment: Segment) -> tuple[Chain, LiveState]:
    """Run a segment's sweeps, and return the new stretch of its chain."""
    deadline = time.monotonic() + segment.seconds
    state, left = _first_state(kernel, segment), segment.sweeps
    traces, partitions = [], {}
    while left:
        state, trace, labels = _advance(kernel, segment, state, left[:_MOST_AT_ONCE])
        traces.append(trace)
        for sweep, drawn in zip(left, labels, strict=False):
            if may_be_kept(sweep, segment.min_sweeps, segment.num_warmup):
                partitions[sweep] = _compact(drawn)
        left = left[len(labels) :]
        if left.start - segment.sweeps.start >= segment.at_least and time.monotonic() > deadline:
            break
    # Copied, because the next sweep may write into the state while a checkpoint is being saved.
    snapshot = {name: np.array(value) for name, value in kernel.snapshot(state).items()}
    return Chain(joined(traces), partitions, snapshot), LiveState(state)


def _advance(
    kernel: Any, segment: Segment, state: Any, sweeps: range
) -> tuple[Any, Trace, list[Int[np.ndarray, " utterance"]]]:
    """Run the first of these sweeps, and as many more as the kernel takes at once."""
    seed, chain, first = segment.seed, segment.chain, sweeps.start
    if hasattr(kernel, "steps"):
        state, trace, partitions = kernel.steps(sweep_keys(seed, chain, sweeps), state, first)
        return state, trace, partitions
    state, info = kernel.step(sweep_rng(seed, chain, first), state, first)
    labels = np.asarray(kernel.labels(state))
    info = partition_statistics(labels) | info
    return state, {name: np.array([value]) for name, value in info.items()}, [labels]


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
