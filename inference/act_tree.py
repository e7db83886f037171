"""Merge states into coarser acts, by what they say and where they occur.

Knowing an utterance's state tells something of its words, and of the states before and after it.
Merging two states loses a share of the information that they hold, and saves up to one bit for
each of their utterances. Each merge joins the pair that loses the least share for each bit saved.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from dialact.models.counts import transition_counts, view_totals, word_counts
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.models.information import pooling_entropy

NEIGHBOUR_WEIGHT = 2.0
"""States are found mostly from words, so words overstate how much they differ."""

DEFAULT_HEIGHT = 0.18
"""The default cut keeps every distinction that is more informative than this."""

MAX_WEIGHED = 128
"""Weighing every pair is cubic in the states, so only the largest take part."""

_LEAST_SIZE, _LEAST_SHARE = 10, 0.005
"""A state that is below both has too few utterances to weigh."""

_SMOOTHING = 0.1

_LEVEL_STEP = 1.4
"""Levels that are offered differ by at least this factor in their numbers of acts."""


@dataclass(frozen=True, eq=False)
class ActTree:
    """A binary tree whose leaves are states.

    Attributes
    ----------
    merges
        The two nodes that each merge joins. States are nodes 0 to S - 1, and merge ``m`` makes
        node ``S + m``, as in SciPy's linkage matrices.
    heights
        The share of its two sides' information that each merge loses, for each bit saved. It
        never falls. States that are too small to weigh, or that pins claim, join at 0.
    num_acts
        The default cut, chosen without labels.
    """

    merges: Int[np.ndarray, "state-1 2"]
    heights: Float[np.ndarray, " state-1"]
    num_acts: int

    @property
    def levels(self) -> tuple[int, ...]:
        """The default number of acts, with the most stable coarser and finer ones, coarsest first.

        A level is stable if the merge that ends it is far higher than the merge that makes it.
        """
        heights = self.heights[self.heights > 0][::-1]
        spans = dict(enumerate(heights[:-1] / heights[1:], start=2))
        coarser = [size for size in spans if 3 <= size <= self.num_acts / _LEVEL_STEP]
        finer = [size for size in spans if size >= self.num_acts * _LEVEL_STEP]
        others = [max(sizes, key=spans.__getitem__) for sizes in (coarser, finer) if sizes]
        return tuple(sorted([self.num_acts, *others]))

    def cut(self, num_acts: int) -> Int[np.ndarray, " state"]:
        """Return the act of each state, numbered from 0, when there are `num_acts` acts."""
        num_states = len(self.merges) + 1
        if not 1 <= num_acts <= num_states:
            raise InputError(f"This fit can be cut into 1 to {num_states} acts, not {num_acts}.")
        roots = np.arange(2 * num_states - 1)
        for step in reversed(range(num_states - num_acts)):
            roots[self.merges[step]] = roots[num_states + step]
        return np.unique(roots[:num_states], return_inverse=True)[1]


def build_tree(
    data: Dialogues,
    states: Int[np.ndarray, " utterance"],
    neighbour_weight: float = NEIGHBOUR_WEIGHT,
) -> ActTree:
    """Join the states, numbered from 0 with no gaps. Differently pinned ones are joined last."""
    sizes = np.bincount(states)
    pinned = np.bincount(states[data.pins != FREE], minlength=len(sizes)) > 0
    hosts = _hosts(data, states, sizes, pinned)
    weighed, groups = np.unique(hosts, return_inverse=True)
    guests = np.flatnonzero(hosts != np.arange(len(sizes)))
    pairs = [(hosts[guest], guest) for guest in guests[np.argsort(sizes[guests], kind="stable")]]
    heights = [0.0] * len(pairs)

    profiles = _Profiles(data, groups[states], pinned[weighed], neighbour_weight)
    for _ in weighed[1:]:
        first, second, height = profiles.merge_cheapest()
        pairs.append((weighed[first], weighed[second]))
        heights.append(height)

    nodes, merges = np.arange(len(sizes)), np.empty((len(pairs), 2), int)
    for step, (first, second) in enumerate(pairs):
        merges[step] = nodes[first], nodes[second]
        nodes[first] = len(sizes) + step
    rising = np.maximum.accumulate(heights)
    num_acts = max(1 + np.count_nonzero(rising > DEFAULT_HEIGHT), pinned.sum())
    return ActTree(merges, rising, int(num_acts))


def _hosts(
    data: Dialogues,
    states: Int[np.ndarray, " utterance"],
    sizes: Int[np.ndarray, " state"],
    pinned: Bool[np.ndarray, " state"],
) -> Int[np.ndarray, " state"]:
    """Return the state that each one joins without being weighed, or else itself.

    A small state joins the large one that suits its words. A large one joins a pinned state if
    the pinned utterances that it suits best are mostly from there, since an act has many forms.
    """
    largest = np.argsort(-sizes, kind="stable")[:MAX_WEIGHED]
    least = min(_LEAST_SIZE, _LEAST_SHARE * len(states), sizes.max())
    large = np.union1d(largest[sizes[largest] >= least], np.flatnonzero(pinned))
    words, free = data.counts(), data.pins == FREE
    members = sparse.eye_array(len(sizes), format="csr")[states]
    counts = members[free].T @ words[free]
    smoothed = counts[large].toarray().T + _SMOOTHING
    log_words = np.log(smoothed / view_totals(data.views, smoothed)[data.views])

    def likeliest(counts: sparse.csr_array) -> Int[np.ndarray, " row"]:
        return np.asarray(large[(counts @ log_words + np.log(sizes[large])).argmax(axis=1)])

    hosts = likeliest(counts)
    hosts[large] = large
    suited = likeliest(words[~free])
    for state in np.unique(suited[~pinned[suited]]):
        hosts[hosts == state] = np.bincount(states[~free][suited == state]).argmax()
    return hosts


class _Profiles:
    """Counts of what each group says and is next to, and the loss from merging any two groups.

    The loss is the `pooling_entropy` of each total, less that of each count within it. So totals
    and counts are rows of one table, with weights of opposite sign.
    """

    def __init__(
        self,
        data: Dialogues,
        groups: Int[np.ndarray, " utterance"],
        pinned: Bool[np.ndarray, " group"],
        neighbour_weight: float,
    ) -> None:
        self.sizes, self.pinned = np.bincount(groups), pinned
        size = len(self.sizes)
        words, rows = word_counts(data, groups, size), transition_counts(data, groups, size)
        before = rows[1:].reshape(-1, size, size)
        after = before.transpose(0, 2, 1)
        ends = self.sizes - after.sum(axis=(0, 1))
        blocks = [
            (np.vstack([*before, *after, rows[0], ends]), -neighbour_weight),
            (self.sizes[None], 2 * neighbour_weight),
            (words, -1),
            (view_totals(data.views, words), 1),
        ]
        self.table = np.vstack([block for block, _ in blocks])
        self.weights = np.concatenate([np.full(len(block), weight) for block, weight in blocks])
        self.neighbour_rows = size * np.arange(2 * len(before))
        self.alive = np.ones(size, bool)
        self.losses = np.array([self._losses_with(group) for group in range(size)])

    def _losses_with(self, group: int) -> Float[np.ndarray, " group"]:
        used = np.flatnonzero(self.table[:, group])
        pooled = pooling_entropy(self.table[used, group, None], self.table[used])
        return np.asarray(self.weights[used] @ pooled)

    def _heights(self) -> Float[np.ndarray, "group group"]:
        """Return each pair's loss, as a share of how far both are from the corpus, for each bit."""
        rows, groups = np.nonzero(self.table)
        counts, corpus = self.table[rows, groups], self.table.sum(axis=1)[rows]
        cells = self.weights[rows] * counts * np.log2(corpus / counts)
        information = np.maximum(np.bincount(groups, cells, len(self.sizes)), 1)
        bits = pooling_entropy(self.sizes[:, None], self.sizes) / (self.sizes[:, None] + self.sizes)
        return np.asarray(self.losses / (information[:, None] + information) / bits)

    def merge_cheapest(self) -> tuple[int, int, float]:
        """Merge the pair of least height. Return them, and that height."""
        allowed = np.triu(np.outer(self.alive, self.alive), 1)
        unpinned = allowed & ~np.outer(self.pinned, self.pinned)
        heights = self._heights()
        cheapest = np.where(unpinned if unpinned.any() else allowed, heights, np.inf).argmin()
        first, second = divmod(int(cheapest), len(heights))

        # The two also become one neighbour, which brings together the groups beside either.
        for row in self.neighbour_rows:
            kept, gone = self.table[row + first], self.table[row + second]
            for counts, sign in ((kept, -1), (gone, -1), (kept + gone, 1)):
                self.losses += sign * self.weights[row] * pooling_entropy(counts[:, None], counts)
            kept += gone
            gone[:] = 0
        self.table[:, first] += self.table[:, second]
        self.table[:, second] = 0
        self.sizes[first] += self.sizes[second]
        self.pinned[first] |= self.pinned[second]
        self.alive[second] = False
        self.losses[first] = self.losses[:, first] = self._losses_with(first)
        return first, second, max(float(heights[first, second]), 0.0)
