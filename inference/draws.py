"""What every method of inference returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int, Real
from scipy.special import entr

from dialact.inference.kernel import Info, Trace

_LAG_DEVIATIONS, _LAG_PER_UTTERANCE = 6, 0.05
"""A chain lags by this many deviations within a chain, and this many nats an utterance.

Modes of equal mass can differ in log joint by less, since they differ in entropy too.
"""
_LEAST_DRAWS = 10

_OF_THE_SAMPLER = ("acceptance_", "annealing", "last_stick", "num_moves")


def describes_posterior(name: str) -> bool:
    """Tell a trace of the posterior from one of the sampler's own bookkeeping."""
    return not name.startswith(_OF_THE_SAMPLER) and name != "stopped"


@dataclass(frozen=True, eq=False)
class Draws:
    """Scalars from every sweep, and whole partitions from a bounded number of them.

    Attributes
    ----------
    trace
        `partition_statistics` and the record of each step, warm-up included. Resampled
        hyperparameters have their names in `Model`; with several views, the smoothing of view
        ``v`` is ``smoothing_v``.
    num_warmup
        How many of the first sweeps are warm-up.
    partitions
        Evenly spaced partitions from after the warm-up, each numbered from its largest cluster.
    kept_sweeps
        The sweep that each of those partitions comes from.
    """

    trace: dict[str, Float[np.ndarray, "chain sweep"]]
    num_warmup: int
    partitions: Int[np.ndarray, "chain kept utterance"]
    kept_sweeps: Int[np.ndarray, " kept"]

    def sampled(self, name: str) -> Float[np.ndarray, "chain draw"]:
        """Return a trace without its warm-up."""
        return self.trace[name][:, self.num_warmup :]

    def anneals_during(self, sweeps: slice) -> bool:
        """Tell whether any chain was annealed in any of these sweeps."""
        return "annealing" in self.trace and bool(np.any(self.trace["annealing"][:, sweeps] != 1))

    @cached_property
    def lagging(self) -> tuple[int, ...]:
        """The chains whose log joint stays far below that of the median chain."""
        log_joint = self.sampled("log_joint")
        if log_joint.shape[1] < _LEAST_DRAWS or not np.isfinite(log_joint).all():
            return ()
        means, noise = log_joint.mean(axis=1), np.median(log_joint.std(axis=1))
        margin = max(_LAG_DEVIATIONS * noise, _LAG_PER_UTTERANCE * self.partitions.shape[2])
        return tuple(np.flatnonzero(means < np.sort(means)[len(means) // 2] - margin).tolist())

    @property
    def leading_partitions(self) -> Int[np.ndarray, "leading kept utterance"]:
        """The partitions that a summary should use: those of the chains that do not lag."""
        return np.delete(self.partitions, self.lagging, 0) if self.lagging else self.partitions


def size_statistics(sizes: Real[np.ndarray, "draw cluster"]) -> Trace:
    """Describe partitions in ways that ignore how their clusters are numbered."""
    ascending = np.sort(sizes)
    covered = np.cumsum(ascending[:, ::-1], axis=1, dtype=float)
    totals = covered[:, -1:]
    return {
        "num_clusters": np.count_nonzero(sizes, axis=1),
        "num_clusters_95": np.sum(100 * covered < 95 * totals, axis=1) + 1,
        "num_clusters_99": np.sum(100 * covered < 99 * totals, axis=1) + 1,
        "entropy": entr(ascending / totals).sum(axis=1),
    }


def partition_statistics(labels: Int[np.ndarray, " utterance"]) -> Info:
    """Return the `size_statistics` of one partition."""
    sizes = np.bincount(labels)
    return {name: each.item() for name, each in size_statistics(sizes[None, sizes > 0]).items()}
