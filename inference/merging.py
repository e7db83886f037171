"""Merge the clusters of one partition, by how they end and by what comes before and after them.

Knowing an utterance's cluster tells something of its cues, and of the clusters next to it. To merge
two clusters loses some of that information, and saves the bits that it takes to tell them apart.
Each merge joins the pair that loses the least for each bit saved.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.models.counts import transition_counts, view_totals
from dialact.models.data import Dialogues
from dialact.models.information import pooling_entropy

BEFORE_WEIGHT, AFTER_WEIGHT = 1.0, 3.0
"""An act is known by what it does to the dialogue, so what follows it counts the most."""

GROWTH = 0.3
"""A height is divided by the number of clusters to this power: each further act must earn more."""

_CHANCE = 0.5 / np.log(2)
"""The bits by which chance alone sets two samples apart, for each degree of freedom."""


def merge_heights(
    data: Dialogues,
    clusters: Int[np.ndarray, " utterance"],
    words: Int[np.ndarray, "word cluster"],
    view_weights: Float[np.ndarray, " view"],
) -> Float[np.ndarray, "cluster cluster"]:
    """Return the height at which each two clusters come together, which only ever rises."""
    profiles = Profiles(data, clusters, words, view_weights)
    size = words.shape[1]
    heights, roots, highest = np.zeros((size, size)), np.arange(size), 0.0
    for remaining in range(size, 1, -1):
        first, second, cost = profiles.cheapest()
        profiles.merge(first, second)
        highest = max(highest, cost)
        heights[np.ix_(roots == first, roots == second)] = highest / remaining**GROWTH
        roots[roots == second] = first
    return heights + heights.T


class Profiles:
    """Counts of what each cluster says and is next to, and the loss from merging any two.

    The loss is the `pooling_entropy` of each total, less that of each count within it. So totals
    and counts are rows of one table, with weights of opposite sign.
    """

    def __init__(
        self,
        data: Dialogues,
        clusters: Int[np.ndarray, " utterance"],
        words: Int[np.ndarray, "word cluster"],
        view_weights: Float[np.ndarray, " view"],
    ) -> None:
        self.sizes = np.bincount(clusters)
        size = len(self.sizes)
        rows = transition_counts(data, clusters, size)
        before = rows[1:].reshape(-1, size, size)
        after = before.transpose(0, 2, 1)
        ends = self.sizes - after.sum(axis=(0, 1))
        blocks = [
            (np.vstack(list(before)), -BEFORE_WEIGHT),
            (np.vstack(list(after)), -AFTER_WEIGHT),
            (rows[:1], -BEFORE_WEIGHT),
            (ends[None], -AFTER_WEIGHT),
            (self.sizes[None], BEFORE_WEIGHT + AFTER_WEIGHT),
            (words, -view_weights[data.views]),
            (view_totals(data.views, words), view_weights),
        ]
        self.table = np.vstack([block for block, _ in blocks])
        self.weights = np.concatenate([np.full(len(block), weight) for block, weight in blocks])
        self.neighbour_rows = size * np.arange(2 * len(before))
        self.num_neighbour_rows = 2 * len(before) * size + 3
        by_dialogue = sparse.csr_array((np.ones(len(clusters)), (data.dialogue_ids, clusters)))
        self.meetings = (by_dialogue.T @ by_dialogue).toarray() - np.diag(self.sizes)
        self.alive = np.ones(size, bool)
        self.losses = np.array([self._losses_with(cluster) for cluster in range(size)])

    def cheapest(self) -> tuple[int, int, float]:
        """Return the pair whose merge costs the least, and that cost.

        The cost is the loss for each bit saved, over the root of how much the pair stands out
        from the corpus, and times the root of how readily the two share a dialogue.
        """
        rows, clusters = np.nonzero(self.table)
        counts, corpus = self.table[rows, clusters], self.table.sum(axis=1)[rows]
        cells = self.weights[rows] * counts * np.log2(corpus / counts)
        information = np.maximum(np.bincount(clusters, cells, len(self.sizes)), 1)
        salience = (information[:, None] + information) / (self.sizes[:, None] + self.sizes)
        costs = self.losses / pooling_entropy(self.sizes[:, None], self.sizes)
        costs *= np.sqrt(self._overlap() / salience)
        allowed = np.triu(np.outer(self.alive, self.alive), 1)
        first, second = divmod(int(np.where(allowed, costs, np.inf).argmin()), len(costs))
        return first, second, float(costs[first, second])

    def merge(self, first: int, second: int) -> None:
        """Add the second cluster to the first."""
        # The two also become one neighbour, which brings together the clusters beside either.
        bits = _bits_each(self.sizes[:, None], self.sizes)
        for row in self.neighbour_rows:
            kept, gone = self.table[row + first], self.table[row + second]
            for counts, sign in ((kept, -1), (gone, -1), (kept + gone, 1)):
                pooled = pooling_entropy(counts[:, None], counts)
                pooled += _chance(counts[:, None] + counts, bits)
                self.losses += sign * self.weights[row] * pooled
            kept += gone
            gone[:] = 0
        self.table[:, first] += self.table[:, second]
        self.table[:, second] = 0
        self.sizes[first] += self.sizes[second]
        self.meetings[first] += self.meetings[second]
        self.meetings[:, first] += self.meetings[:, second]
        self.alive[second] = False
        self.losses[first] = self.losses[:, first] = self._losses_with(first)

    def _losses_with(self, cluster: int) -> Float[np.ndarray, " cluster"]:
        used = np.flatnonzero(self.table[:, cluster])
        pooled = pooling_entropy(self.table[used, cluster, None], self.table[used])
        neighbours = self.table[: self.num_neighbour_rows]
        bits = _bits_each(self.sizes[cluster], self.sizes)
        chance = _chance(neighbours[:, [cluster]] + neighbours, bits)
        return np.asarray(self.weights[used] @ pooled + self.weights[: len(neighbours)] @ chance)

    def _overlap(self) -> Float[np.ndarray, "cluster cluster"]:
        """Return how often two clusters meet in a dialogue, against how often each meets itself.

        Two that take each other's place, as one company's wording does another's, are near 0.
        """
        own = np.sqrt(np.diag(self.meetings))
        return np.asarray(np.minimum((self.meetings + 3) / (np.outer(own, own) + 3), 1))


def _bits_each(
    first: Int[np.ndarray, " *#shape"], second: Int[np.ndarray, " *#shape"]
) -> Float[np.ndarray, " *shape"]:
    """Return the bits that it takes to say which of two clusters an utterance is from."""
    return np.asarray(pooling_entropy(first, second) / (first + second))


def _chance(
    counts: Int[np.ndarray, " *#shape"], bits: Float[np.ndarray, " *#shape"]
) -> Float[np.ndarray, " *shape"]:
    """Return how much a neighbour seen this often would seem to tell, if it told nothing."""
    return np.asarray(np.minimum(counts * bits, _CHANCE))
