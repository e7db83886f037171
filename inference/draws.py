"""What every method of inference returns."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.kernel import Statistics


@dataclass(frozen=True, eq=False)
class Draws:
    """Scalars from every sweep, and whole partitions from a bounded number of them.

    Attributes
    ----------
    trace
        `partition_statistics` and the kernel's own statistics, warm-up included. Resampled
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


def partition_statistics(labels: Int[np.ndarray, " utterance"]) -> Statistics:
    """Describe a partition in ways that ignore how its clusters are numbered."""
    sizes = np.bincount(labels)
    sizes = -np.sort(-sizes[sizes > 0])
    covered = 100 * np.cumsum(sizes)
    shares = sizes / len(labels)
    return {
        "num_clusters": len(sizes),
        "num_clusters_95": int(np.searchsorted(covered, 95 * len(labels))) + 1,
        "num_clusters_99": int(np.searchsorted(covered, 99 * len(labels))) + 1,
        "entropy": float(-shares @ np.log(shares)),
    }
