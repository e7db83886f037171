"""The similarity and error measures of Crook et al. (2009), section 4.

Each takes clusters numbered 0, 1, ... with no gaps. A data point is a vector of word counts.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.models.counts import word_counts
from dialact.models.data import Dialogues

BLOCK = 1024
"""Distances are held for this many points by this many at a time."""


def total_distance(points: sparse.csr_array) -> float:
    """Return Σ_{i, j} |x_i − x_j| over ordered pairs, one block of pairs at a time."""
    from sklearn.metrics import euclidean_distances

    blocks = [points[start : start + BLOCK] for start in range(0, points.shape[0], BLOCK)]
    total = 0.0
    for index, block in enumerate(blocks):
        total += euclidean_distances(block).sum()
        total += 2 * sum(euclidean_distances(block, other).sum() for other in blocks[:index])
    return float(total)


def intra_cluster_similarity(
    data: Dialogues, labels: Int[np.ndarray, " utterance"]
) -> Float[np.ndarray, " cluster"]:
    """Return S′_i = Σ_{j, k} |x_j − x_k| / (2 m_i). Despite its name, lower is tighter."""
    points = data.counts().astype(float)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return np.array([total_distance(points[rows]) / (2 * len(rows)) for rows in members])


def inter_cluster_similarity(data: Dialogues, labels: Int[np.ndarray, " utterance"]) -> float:
    """Return S″ = Σ_{i, j} |C_i − C_j| over the clusters' centroids. Higher is further apart."""
    sizes = np.bincount(labels)
    return total_distance(sparse.csr_array((word_counts(data, labels, len(sizes)) / sizes).T))


def cluster_errors(table: Int[np.ndarray, "cluster act"]) -> Float[np.ndarray, " cluster"]:
    """Return E′_i = (false positives + false negatives) / n, taking a cluster for its top act.

    Clusters with no labelled utterance are left out.
    """
    table = table[table.any(axis=1)]
    correct = table.max(axis=1)
    false_positives = table.sum(axis=1) - correct
    false_negatives = table.sum(axis=0)[table.argmax(axis=1)] - correct
    return np.asarray((false_positives + false_negatives) / table.sum())


def act_errors(table: Int[np.ndarray, "cluster act"]) -> Float[np.ndarray, " act"]:
    """Return E″_i = (N_i − M_i) / n: each act's utterances outside its largest cluster."""
    table = table[:, table.any(axis=0)]
    return np.asarray((table.sum(axis=0) - table.max(axis=0)) / table.sum())
