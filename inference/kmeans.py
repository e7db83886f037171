"""The K-means baseline of Higashinaka et al., section 2.1."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jaxtyping import Int
from scipy import sparse

from dialact.inference.kernel import Info, Snapshot
from dialact.models.counts import word_counts
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError

Labels = Int[np.ndarray, " utterance"]


@dataclass(frozen=True, eq=False)
class KMeans:
    """K-means on word counts, as a kernel whose chains are random starts that stand still.

    Distances are Euclidean, the first centroids are random utterances, and Lloyd's iterations
    run until no utterance moves.
    """

    num_clusters: int
    data: Dialogues

    def __post_init__(self) -> None:
        if not 1 <= self.num_clusters <= self.data.num_utterances:
            raise InputError(
                f"K-means needs a number of clusters from 1 to the {self.data.num_utterances:,} "
                f"utterances, not {self.num_clusters}."
            )
        if np.any(self.data.pins != FREE):
            raise InputError("K-means cannot pin known labels; use acts, hdp-hmm or dpmm.")

    def init(self, rng: np.random.Generator, chain: int) -> Labels:
        """Run K-means to convergence from one random start."""
        from sklearn import cluster

        counts = self.data.counts().astype(float)
        bags = _distinct_rows(counts)
        if bags.max() < self.num_clusters:
            # With a centroid to spare for every distinct utterance, this is the optimum.
            return bags
        seed = int(rng.integers(2**32))
        fitted = cluster.KMeans(
            self.num_clusters, init="random", n_init=1, max_iter=10_000, tol=0, random_state=seed
        ).fit(counts)
        return np.asarray(fitted.labels_)

    def step(self, rng: np.random.Generator, state: Labels, sweep: int) -> tuple[Labels, Info]:
        """Stay put. The log joint is that of unit Gaussians, up to a constant: −inertia / 2."""
        totals = word_counts(self.data, state, self.num_clusters)
        sizes = np.maximum(np.bincount(state, minlength=self.num_clusters), 1)
        inertia = np.square(self.data.counts().data).sum() - (np.square(totals) / sizes).sum()
        return state, {"log_joint": -float(inertia) / 2}

    def labels(self, state: Labels) -> Labels:
        """Return each utterance's cluster."""
        return state

    def snapshot(self, state: Labels) -> Snapshot:
        """Return the state as plain arrays."""
        return {"labels": state}

    def restore(self, snapshot: Snapshot) -> Labels:
        """Rebuild the state that `snapshot` was taken from."""
        return snapshot["labels"]


def _distinct_rows(counts: sparse.csr_array) -> Labels:
    """Give equal rows the same number."""
    seen: dict[tuple[bytes, bytes], int] = {}
    rows = (slice(*ends) for ends in pairwise(counts.indptr))
    keys = ((counts.indices[row].tobytes(), counts.data[row].tobytes()) for row in rows)
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.int32)
