"""The sufficient statistics of a partition."""

import numpy as np
from jaxtyping import Int, Shaped

from dialact.models.data import Dialogues
from dialact.models.transitions import START, num_rows, row_of


def word_counts(
    data: Dialogues, labels: Int[np.ndarray, " utterance"], num_clusters: int
) -> Int[np.ndarray, "word cluster"]:
    """Count each word in each cluster: the paper's count(t, w)."""
    cells = data.tokens.astype(np.int64) * num_clusters + np.repeat(labels, data.lengths)
    return np.bincount(cells, minlength=data.num_words * num_clusters).reshape(-1, num_clusters)


def first_words(views: Int[np.ndarray, " word"]) -> Int[np.ndarray, " view"]:
    """Return the first word of each view. No view may be without words."""
    return views.searchsorted(np.arange(views[-1] + 1))


def view_totals(
    views: Int[np.ndarray, " word"], per_word: Shaped[np.ndarray, "word *cluster"]
) -> Shaped[np.ndarray, "view *cluster"]:
    """Add up the rows of each view."""
    return np.add.reduceat(per_word, first_words(views), axis=0)


def transition_counts(
    data: Dialogues, labels: Int[np.ndarray, " utterance"], num_clusters: int
) -> Int[np.ndarray, "row cluster"]:
    """Count entries into each cluster, by the row that they come from."""
    rows = np.where(data.starts, START, row_of(data.contexts, np.roll(labels, 1), num_clusters))
    cells = rows.astype(np.int64) * num_clusters + labels
    size = num_rows(data.num_contexts, num_clusters) * num_clusters
    return np.bincount(cells, minlength=size).reshape(-1, num_clusters)


def relabel_by_size(labels: Int[np.ndarray, " utterance"]) -> Int[np.ndarray, " utterance"]:
    """Renumber clusters 0, 1, ... from the largest down."""
    order = np.argsort(-np.bincount(labels), kind="stable")
    return np.asarray(np.argsort(order)[labels], np.int32)
