"""What every method of inference returns."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.kernel import Info

_OF_THE_SAMPLER = ("acceptance_", "annealing", "words_log_likelihood", "last_stick", "num_moves")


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


def partition_statistics(labels: Int[np.ndarray, " utterance"]) -> Info:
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
