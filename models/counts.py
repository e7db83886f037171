"""The sufficient statistics of a partition."""

import numpy as np
from jaxtyping import Float, Int

from dialact.models.data import Dialogues


def word_counts(
    data: Dialogues, labels: Int[np.ndarray, " utterance"], num_clusters: int
) -> Int[np.ndarray, "word cluster"]:
    """Count each word in each cluster: the paper's count(t, w)."""
    cells = data.tokens.astype(np.int64) * num_clusters + np.repeat(labels, data.lengths)
    return np.bincount(cells, minlength=data.num_words * num_clusters).reshape(-1, num_clusters)


def view_totals(
    views: Int[np.ndarray, " word"], per_word: Float[np.ndarray, "word *cluster"]
) -> Float[np.ndarray, "view *cluster"]:
    """Add up the rows of each view. No view may be without words."""
    return np.add.reduceat(per_word, views.searchsorted(np.arange(views[-1] + 1)), axis=0)


def transition_counts(
    data: Dialogues, labels: Int[np.ndarray, " utterance"], num_clusters: int
) -> Int[np.ndarray, "1+context*cluster cluster"]:
    """Count entries into each cluster, by the row that they come from.

    Row 0 is the start of a dialogue. Row ``1 + context * num_clusters + k`` leaves cluster ``k``.
    """
    rows = np.where(data.starts, 0, 1 + data.contexts * num_clusters + np.roll(labels, 1))
    size = (1 + data.num_contexts * num_clusters) * num_clusters
    cells = rows.astype(np.int64) * num_clusters + labels
    return np.bincount(cells, minlength=size).reshape(-1, num_clusters)


def relabel_by_size(labels: Int[np.ndarray, " utterance"]) -> Int[np.ndarray, " utterance"]:
    """Renumber clusters 0, 1, ... from the largest down."""
    order = np.argsort(-np.bincount(labels), kind="stable")
    return np.asarray(np.argsort(order)[labels], np.int32)
