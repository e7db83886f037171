"""What a set of chains has drawn so far, and which partitions it keeps."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.draws import Draws
from dialact.inference.kernel import Snapshot

MAX_KEPT = 32
"""A chain keeps at most this many partitions, and at least half as many once it is long enough."""


def kept_sweeps(num_sweeps: int, num_warmup: int | None = None) -> range:
    """Choose evenly spaced sweeps from after the warm-up, which by default is the first half.

    The spacing is a power of two, so a longer run never wants an early partition that a shorter
    one has dropped. That is why a run can stop anywhere, or be extended, and still end with the
    draws of a run planned at that length.
    """
    first = num_sweeps // 2 if num_warmup is None else num_warmup
    stride = 1 << (max(num_sweeps - first - 1, 0) // MAX_KEPT).bit_length()
    return range(first + (-first - 1) % stride, num_sweeps, stride)


def may_be_kept(sweep: int, min_sweeps: int, num_warmup: int | None) -> bool:
    """Tell whether a run that ends at `min_sweeps` or later might keep this sweep's partition."""
    return sweep in kept_sweeps(max(min_sweeps, sweep + 1), num_warmup)


@dataclass(frozen=True, eq=False)
class Chain:
    """A stretch of one chain: its scalars, some of its partitions by sweep, and its last state."""

    trace: dict[str, Float[np.ndarray, " sweep"]] = field(default_factory=dict)
    partitions: dict[int, Int[np.ndarray, " utterance"]] = field(default_factory=dict)
    snapshot: Snapshot = field(default_factory=dict)

    @property
    def num_sweeps(self) -> int:
        """The number of sweeps in this stretch."""
        return len(self.trace.get("num_clusters", ()))

    def followed_by(self, later: "Chain", min_sweeps: int, num_warmup: int | None) -> "Chain":
        """Append the next stretch, and drop the partitions that can no longer be kept."""
        trace = {
            name: np.append(self.trace.get(name, []), new) for name, new in later.trace.items()
        }
        partitions = {
            sweep: labels
            for sweep, labels in (self.partitions | later.partitions).items()
            if may_be_kept(sweep, min_sweeps, num_warmup)
        }
        return Chain(trace, partitions, later.snapshot)


@dataclass(frozen=True, eq=False)
class Run:
    """Several chains of one kernel: enough to give their draws, and to carry on.

    Attributes
    ----------
    num_warmup
        None for the first half of however many sweeps are run. Only such a run has draws before
        it reaches its planned length, or can go past it.
    annealing
        How many sweeps the kernel anneals for. A kernel that differs cannot carry the run on.
    """

    seed: int
    chains: tuple[Chain, ...]
    num_warmup: int | None = None
    annealing: int = 0

    @classmethod
    def start(cls, num_chains: int, seed: int, num_warmup: int | None = None) -> Self:
        """Return a run with no sweeps yet."""
        return cls(seed, (Chain(),) * num_chains, num_warmup)

    @property
    def num_sweeps(self) -> int:
        """The number of sweeps that every chain has completed."""
        return min(chain.num_sweeps for chain in self.chains)

    def with_chains(self, num_chains: int) -> Self:
        """Return the run with as many more chains, not yet begun, as make up this number."""
        return replace(self, chains=self.chains + (Chain(),) * (num_chains - len(self.chains)))

    def draws(self) -> Draws:
        """Return the draws of the chains that have begun, up to the length of the shortest."""
        chains = [chain for chain in self.chains if chain.num_sweeps]
        while True:
            length = min(chain.num_sweeps for chain in chains)
            kept = kept_sweeps(length, self.num_warmup)
            is_kept = all(sweep in chain.partitions for chain in chains for sweep in kept)
            if is_kept and 4 * length > max(chain.num_sweeps for chain in chains):
                break
            # A chain that began late is still too short to stand beside the others.
            chains = [chain for chain in chains if chain.num_sweeps > length]
        return Draws(
            trace={
                name: np.stack([chain.trace[name][:length] for chain in chains])
                for name in chains[0].trace
            },
            num_warmup=length // 2 if self.num_warmup is None else self.num_warmup,
            partitions=np.array([[chain.partitions[sweep] for sweep in kept] for chain in chains]),
            kept_sweeps=np.array(kept),
        )
