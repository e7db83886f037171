"""The variation of information between partitions, within and across chains."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.models.information import n_log_n


def variation_of_information(
    first: Int[np.ndarray, " utterance"], second: Int[np.ndarray, " utterance"]
) -> float:
    """Return Meilă's distance H(first | second) + H(second | first), in bits."""
    cells = first.astype(np.int64) * (int(second.max()) + 1) + second
    # Counting is quicker than sorting, but needs room for every pair of clusters.
    few_cells = cells.max() < 8 * len(cells)
    overlaps = np.bincount(cells) if few_cells else np.unique_counts(cells).counts
    apart = n_log_n(np.bincount(first)).sum() + n_log_n(np.bincount(second)).sum()
    return max(0.0, float(apart - 2 * n_log_n(overlaps).sum()) / len(cells))


class ChainDistances(NamedTuple):
    """Distances in bits between some draws of each chain, and the chain of each draw.

    Chains that explore the same posterior are as far from each other as from themselves.
    """

    matrix: Float[np.ndarray, "draw draw"]
    chains: Int[np.ndarray, " draw"]

    @property
    def within(self) -> Float[np.ndarray, " pair"]:
        """The distance of each pair of draws from the same chain."""
        return np.asarray(self.matrix[np.triu(self.chains[:, None] == self.chains, 1)])

    @property
    def across(self) -> Float[np.ndarray, " pair"]:
        """The distance of each pair of draws from different chains."""
        return np.asarray(self.matrix[self.chains[:, None] < self.chains])


def chain_distances(
    partitions: Int[np.ndarray, "chain kept utterance"], per_chain: int = 5
) -> ChainDistances:
    """Compare up to `per_chain` evenly spaced draws of every chain with each other."""
    num_chains, num_kept, _ = partitions.shape
    picks = np.linspace(num_kept - 1, 0, min(per_chain, num_kept)).round().astype(int)[::-1]
    draws = [chain[pick] for chain in partitions for pick in picks]
    matrix = np.zeros((len(draws), len(draws)))
    for i, j in combinations(range(len(draws)), 2):
        matrix[i, j] = matrix[j, i] = variation_of_information(draws[i], draws[j])
    return ChainDistances(matrix, np.repeat(np.arange(num_chains), len(picks)))
