"""Merge states into coarser acts, by what they say and where they occur."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy.cluster import hierarchy

from dialact.models.counts import word_counts
from dialact.models.data import Dialogues
from dialact.models.errors import InputError


@dataclass(frozen=True, eq=False)
class ActTree:
    """A binary tree whose leaves are states.

    Attributes
    ----------
    merges
        The two nodes that each merge joins. States are nodes 0 to S - 1, and merge ``m`` makes
        node ``S + m``, as in SciPy's linkage matrices.
    heights
        How unlike the two sides of each merge are. It never falls.
    num_acts
        The default cut, chosen without labels.
    """

    merges: Int[np.ndarray, "state-1 2"]
    heights: Float[np.ndarray, " state-1"]
    num_acts: int

    def cut(self, num_acts: int) -> Int[np.ndarray, " state"]:
        """Return the act of each state, numbered from 0, when there are `num_acts` acts."""
        num_states = len(self.merges) + 1
        if not 1 <= num_acts <= num_states:
            raise InputError(f"This fit can be cut into 1 to {num_states} acts, not {num_acts}.")
        roots = np.arange(2 * num_states - 1)
        for step in reversed(range(num_states - num_acts)):
            roots[self.merges[step]] = roots[num_states + step]
        return np.unique(roots[:num_states], return_inverse=True)[1]


def build_tree(data: Dialogues, states: Int[np.ndarray, " utterance"]) -> ActTree:
    """Join the states in order of how alike their words are."""
    num_states = int(states.max()) + 1
    if num_states == 1:
        return ActTree(np.empty((0, 2), int), np.empty(0), 1)
    counts = word_counts(data, states, num_states).T
    profiles = np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1))
    linkage = hierarchy.linkage(profiles, "average")
    merges, heights = linkage[:, :2].astype(int), linkage[:, 2]
    return ActTree(merges, heights, 1 + int((heights > np.median(heights) * 0.8).sum()))
