"""What the chain driver asks of a sampler."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias, TypeVar

import numpy as np
from jaxtyping import Int

State = TypeVar("State")

Info: TypeAlias = dict[str, float]
"""The record of one step, with the same names at every step. Each name becomes a trace.

It has ``log_joint``, the hyperparameters that were resampled, and ``acceptance_MOVE`` for each
move: the share of its attempts that were accepted, or 0 if it made none.
"""

Trace: TypeAlias = dict[str, np.ndarray]
"""The records of several steps, by name."""

Snapshot: TypeAlias = dict[str, np.ndarray]
"""A state as plain arrays, enough to carry on to the same draws."""


class Kernel(Protocol[State]):
    """A Markov chain over partitions of fixed data.

    A kernel can be pickled, and is shared between threads: all that changes is in the state.

    One that can run many sweeps in a compiled call also has ``steps(keys, state, first)``, which
    the driver then prefers. It returns the new state, a `Trace` with `size_statistics`, and
    each sweep's labels.
    """

    def init(self, rng: np.random.Generator, chain: int) -> State:
        """Return the first state of a chain. Chains start apart by their number."""

    def step(self, rng: np.random.Generator, state: State, sweep: int) -> tuple[State, Info]:
        """Run sweep number `sweep`, counted from 0. The state passed in is used up."""

    def labels(self, state: State) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's cluster. The ids may have gaps."""

    def snapshot(self, state: State) -> Snapshot:
        """Return the state as plain arrays."""

    def restore(self, snapshot: Snapshot) -> State:
        """Rebuild the state that `snapshot` was taken from."""


def joined(traces: Sequence[Trace]) -> Trace:
    """Put traces end to end."""
    return {
        name: np.concatenate([each[name] for each in traces], dtype=float) for name in traces[0]
    }
