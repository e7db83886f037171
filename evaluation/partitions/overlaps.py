"""How a partition overlaps many posterior draws, in one sparse table.

The table has a row for each cluster of the partition and a column for each cluster of each
draw. It holds all that the variation of information needs, so no utterance × utterance matrix
is ever built.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.models.information import n_log_n

_BLOCK_CELLS = 2**21
"""How many (utterance, draw) pairs are worked on at once."""


class Ensemble:
    """Posterior draws of a partition, with the clusters of all draws numbered end to end.

    Attributes
    ----------
    columns
        The cluster of each utterance in each draw, in that numbering.
    draw_of
        The draw that each of those clusters belongs to.
    sizes
        The size of each.
    size_terms
        ``Σ n log n`` over the clusters of each draw.
    share_alone
        The share of the draws in which each utterance is a cluster by itself.
    """

    def __init__(self, partitions: Int[np.ndarray, "*draw utterance"]) -> None:
        self.draws = partitions.reshape(-1, partitions.shape[-1])
        self.num_draws, self.num_utterances = self.draws.shape
        sizes = [np.bincount(draw) for draw in self.draws]
        widths = np.array([len(each) for each in sizes])
        self.sizes = np.concatenate(sizes)
        self.draw_of = np.repeat(np.arange(self.num_draws), widths)
        self.columns = np.add(self.draws.T, np.cumsum(widths) - widths, dtype=np.int32, order="C")
        self.size_terms = np.bincount(self.draw_of, n_log_n(self.sizes))
        alone = ((each == 1).take(draw) for each, draw in zip(sizes, self.draws, strict=True))
        self.share_alone = sum(alone, np.zeros(self.num_utterances, np.int32)) / self.num_draws
        self._block = min(max(1, _BLOCK_CELLS // self.num_draws), self.num_utterances)
        self._ones = np.ones(self._block * self.num_draws, np.float32)

    def blocks(self, rows: Int[np.ndarray, " row"]) -> Iterator[tuple[slice, sparse.csr_array]]:
        """Yield parts of `rows`, each with its 0/1 matrix of utterances × clusters of draws."""
        for first in range(0, len(rows), self._block):
            part = slice(first, first + self._block)
            columns = self.columns[rows[part]]
            pointers = np.arange(0, columns.size + 1, self.num_draws, dtype=np.int32)
            contents = (self._ones[: columns.size], columns.ravel(), pointers)
            yield part, sparse.csr_array(contents, shape=(len(columns), len(self.sizes)))

    def count(
        self, rows: Int[np.ndarray, " row"], labels: Int[np.ndarray, " row"], num_clusters: int
    ) -> sparse.csr_array:
        """Count the given utterances by their label and their cluster in each draw."""
        table = sparse.csr_array((num_clusters, len(self.sizes)), dtype=np.float32)
        for part, members in self.blocks(rows):
            size = members.shape[0]
            contents = (self._ones[:size], labels[part], np.arange(size + 1, dtype=np.int32))
            table += sparse.csc_array(contents, shape=(num_clusters, size)).tocsr() @ members
        return table


@dataclass(frozen=True, eq=False)
class Overlaps:
    """A partition, and how many utterances each cluster shares with each cluster of each draw."""

    ensemble: Ensemble
    labels: Int[np.ndarray, " utterance"]
    table: sparse.csr_array

    @classmethod
    def of(cls, ensemble: Ensemble, labels: Int[np.ndarray, " utterance"]) -> Self:
        """Compare a partition with the draws. Its clusters are renumbered from the largest."""
        table = ensemble.count(np.arange(len(labels)), labels, int(labels.max()) + 1)
        return cls._by_size(ensemble, labels, table)

    @classmethod
    def _by_size(
        cls, ensemble: Ensemble, labels: Int[np.ndarray, " utterance"], table: sparse.csr_array
    ) -> Self:
        sizes = np.bincount(labels)
        order = np.argsort(-sizes, kind="stable")
        table = table[order[: np.count_nonzero(sizes)]]
        table.sort_indices()
        return cls(ensemble, np.argsort(order).astype(np.int32)[labels], table)

    def moved(self, rows: Int[np.ndarray, " row"], targets: Int[np.ndarray, " row"]) -> Self:
        """Send some utterances to other clusters, old or new, counting only them again."""
        size = max(len(self.sizes), int(targets.max()) + 1)
        table = self.table.copy()
        table.resize(size, table.shape[1])
        table += self.ensemble.count(rows, targets, size)
        table -= self.ensemble.count(rows, self.labels[rows], size)
        labels = self.labels.copy()
        labels[rows] = targets
        return self._by_size(self.ensemble, labels, table)

    @cached_property
    def sizes(self) -> Int[np.ndarray, " cluster"]:
        """The size of each cluster."""
        return np.bincount(self.labels)

    @cached_property
    def cell_clusters(self) -> Int[np.ndarray, " cell"]:
        """The row of each stored cell of the table."""
        return np.repeat(np.arange(len(self.sizes)), np.diff(self.table.indptr))

    @cached_property
    def distances(self) -> Float[np.ndarray, " draw"]:
        """The variation of information from each draw, in bits."""
        ensemble = self.ensemble
        shared = np.bincount(ensemble.draw_of[self.table.indices], n_log_n(self.table.data))
        total = n_log_n(self.sizes).sum() + ensemble.size_terms - 2 * shared
        return np.asarray(np.maximum(total, 0) / ensemble.num_utterances)

    @cached_property
    def loss(self) -> float:
        """The posterior expected variation of information, in bits."""
        return float(self.distances.mean())

    def matches(self) -> tuple[Int[np.ndarray, " column"], Float[np.ndarray, " column"]]:
        """For each cluster of each draw, the cluster that holds most of it, and how much."""
        table = self.table
        return best_of_groups(table.indices, self.cell_clusters, table.data, table.shape[1])

    def lookup(
        self, clusters: Int[np.ndarray, " query"], columns: Int[np.ndarray, " query"]
    ) -> Float[np.ndarray, " query"]:
        """Read cells of the table by bisection, where SciPy may scan a whole row for each."""
        width = np.int64(self.table.shape[1])
        stored, wanted = self.cell_clusters * width + self.table.indices, clusters * width + columns
        found = np.minimum(np.searchsorted(stored, wanted), len(stored) - 1)
        return np.where(stored[found] == wanted, self.table.data[found], 0)


def best_of_groups(
    groups: Int[np.ndarray, " entry"],
    choices: Int[np.ndarray, " entry"],
    scores: Float[np.ndarray, " entry"],
    num_groups: int,
) -> tuple[Int[np.ndarray, " group"], Float[np.ndarray, " group"]]:
    """Return each group's highest-scoring choice and its score, or -1 and -inf if it has none."""
    top = np.full(num_groups, -np.inf, scores.dtype)
    np.maximum.at(top, groups, scores)
    winners = scores == top[groups]
    best = np.full(num_groups, -1, choices.dtype)
    np.maximum.at(best, groups[winners], choices[winners])
    return best, top
