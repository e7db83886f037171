"""Transitions between clusters, and the rows in which they are kept.

Row 0 leads into the first utterance of a dialogue. After it comes a block of rows for each
context, with a row for each cluster that can be left. A mixture has row 0 alone.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from dialact.models.gamma import log_rising

START = 0
"""The row that opens a dialogue."""

Indices = Any
"""A number, or a NumPy or JAX array of numbers."""


def row_of(context: Indices, cluster: Indices, num_clusters: int) -> Indices:
    """Return the row that leaves a cluster in a context."""
    return 1 + context * num_clusters + cluster


def num_rows(num_contexts: int, num_clusters: int) -> int:
    """Return the number of rows, the start row included."""
    return int(row_of(num_contexts, 0, num_clusters))


def stays(rows: Indices, clusters: Indices, num_clusters: int) -> Indices:
    """Tell which cells lead back to the cluster that their row leaves."""
    return (rows != START) & ((rows - 1) % num_clusters == clusters)


def by_context(rows: Shaped[Any, "row cluster"]) -> Shaped[Any, "context cluster cluster"]:
    """Return the rows after the start row, as a matrix for each context."""
    size = rows.shape[1]
    return rows[1:].reshape(len(rows[1:]) // size, size, size)


def as_rows(
    start: Shaped[np.ndarray, " cluster"], matrices: Shaped[np.ndarray, "context cluster cluster"]
) -> Shaped[np.ndarray, "row cluster"]:
    """Put the start row before the matrices: the inverse of `by_context`."""
    return np.concatenate([start[None], *matrices])


def rows_of(
    clusters: Int[np.ndarray, " chosen"], num_contexts: int, num_clusters: int
) -> Int[np.ndarray, " row"]:
    """Return the start row, and then in each context the rows that leave the chosen clusters."""
    return np.append(START, row_of(np.arange(num_contexts)[:, None], clusters, num_clusters))


class Cells(NamedTuple):
    """The transition counts that are not zero. Those of a mixture are its clusters' sizes.

    Attributes
    ----------
    rows, clusters, counts
        Where each cell is, and what it holds.
    stays
        Whether it leads back to the cluster that its row leaves.
    totals
        The sum of each row.
    """

    rows: Int[np.ndarray, " cell"]
    clusters: Int[np.ndarray, " cell"]
    counts: Float[np.ndarray, " cell"]
    stays: Bool[np.ndarray, " cell"]
    totals: Float[np.ndarray, " row"]

    @classmethod
    def of(cls, counts: Shaped[np.ndarray, "row cluster"]) -> Self:
        """Gather the cells of a matrix of counts."""
        size, cells = counts.shape[1], np.flatnonzero(counts > 0)
        (rows, clusters), found = np.divmod(cells, size), counts.take(cells).astype(float)
        totals = np.bincount(rows, found, len(counts))
        return cls(rows, clusters, found, stays(rows, clusters, size), totals)

    def log_marginal(
        self, pseudo_counts: np.ndarray | float, pseudo_totals: np.ndarray | float
    ) -> float:
        """Return log p(z) of a Markov chain whose Dirichlet rows are integrated out."""
        cells = log_rising(pseudo_counts, self.counts).sum()
        return float(cells - log_rising(pseudo_totals, self.totals).sum())
