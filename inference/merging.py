"""Merge the clusters of one partition, by their wording and by what comes before and after them.

Knowing an utterance's cluster tells something of its cues, and of the clusters next to it. To merge
two clusters loses some of both, and saves the bits that it takes to tell them apart. Two acts
differ in wording and in use alike, so a merge costs the geometric mean of the two losses, for each
bit saved.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.models.counts import transition_counts, view_totals
from dialact.models.data import Dialogues
from dialact.models.information import pooling_entropy

BEFORE_WEIGHT, AFTER_WEIGHT = 1.0, 2.0
"""An act is known by what it does to the dialogue, so what follows it counts the most."""

GROWTH = 0.15
"""A height is divided by the number of clusters to this power: each further act must earn more."""

LEAST_WORDING, LEAST_USE = 0.02, 0.3
"""The least that each loss counts as, so that wording can part acts where order is no help."""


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
    and counts are rows of one table, with weights of opposite sign. There are two losses, each with
    its own weights: of wording, from the cues, and of use, from the neighbours.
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
        weights = np.concatenate([np.full(len(block), weight) for block, weight in blocks])
        is_cue = np.arange(len(weights)) >= len(weights) - data.num_words - data.num_views
        self.weights = np.array([weights * is_cue, weights * ~is_cue])
        self.neighbour_rows = size * np.arange(2 * len(before))
        by_dialogue = sparse.csr_array((np.ones(len(clusters)), (data.dialogue_ids, clusters)))
        self.meetings = (by_dialogue.T @ by_dialogue).toarray() - np.diag(self.sizes)
        self.alive = np.ones(size, bool)
        self.losses = np.stack([self._losses_with(cluster) for cluster in range(size)], axis=1)

    def cheapest(self) -> tuple[int, int, float]:
        """Return the pair whose merge costs the least, and that cost.

        The cost is less where the pair stands out far from the corpus, and where its two clusters
        seldom share a dialogue.
        """
        rows, clusters = np.nonzero(self.table)
        counts, corpus = self.table[rows, clusters], self.table.sum(axis=1)[rows]
        cells = self.weights.sum(axis=0)[rows] * counts * np.log2(corpus / counts)
        information = np.maximum(np.bincount(clusters, cells, len(self.sizes)), 1)
        salience = (information[:, None] + information) / (self.sizes[:, None] + self.sizes)
        wording, use = self.losses / pooling_entropy(self.sizes[:, None], self.sizes)
        loss = np.sqrt(np.maximum(wording, LEAST_WORDING) * np.maximum(use, LEAST_USE))
        costs = loss * self._overlap() ** 0.25 / np.sqrt(salience)
        allowed = np.triu(np.outer(self.alive, self.alive), 1)
        first, second = divmod(int(np.where(allowed, costs, np.inf).argmin()), len(costs))
        return first, second, float(costs[first, second])

    def merge(self, first: int, second: int) -> None:
        """Add the second cluster to the first."""
        # The two also become one neighbour, which brings together the clusters beside either.
        for row in self.neighbour_rows:
            kept, gone = self.table[row + first], self.table[row + second]
            for counts, sign in ((kept, -1), (gone, -1), (kept + gone, 1)):
                pooled = pooling_entropy(counts[:, None], counts)
                self.losses[1] += sign * self.weights[1, row] * pooled
            kept += gone
            gone[:] = 0
        self.table[:, first] += self.table[:, second]
        self.table[:, second] = 0
        self.sizes[first] += self.sizes[second]
        self.meetings[first] += self.meetings[second]
        self.meetings[:, first] += self.meetings[:, second]
        self.alive[second] = False
        self.losses[:, first] = self.losses[:, :, first] = self._losses_with(first)

    def _losses_with(self, cluster: int) -> Float[np.ndarray, "2 cluster"]:
        used = np.flatnonzero(self.table[:, cluster])
        pooled = pooling_entropy(self.table[used, cluster, None], self.table[used])
        return np.asarray(self.weights[:, used] @ pooled)

    def _overlap(self) -> Float[np.ndarray, "cluster cluster"]:
        """Return how often two clusters meet in a dialogue, against how often each meets itself.

        Two that take each other's place, as one company's wording does another's, are near 0.
        """
        own = np.sqrt(np.diag(self.meetings))
        return np.asarray(np.minimum((self.meetings + 3) / (np.outer(own, own) + 3), 1))
