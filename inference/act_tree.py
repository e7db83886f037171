"""Group states into acts, by how the posterior's draws merge.

Each draw is merged on its own, from its clusters up to one. Two states are as far apart as the
probability, over the draws and over where to stop merging, that they end in different acts. The
tree is the average linkage of those probabilities, and the default cut is where they pass a half,
with no more acts than the median draw has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from dialact.inference.merging import merge_heights
from dialact.models.counts import view_totals
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError

RESOLUTION = 0.16
"""The median height at which a draw stops merging."""

SHARPNESS = 4
"""That height is log-logistic with this shape: half of the time it is within 32% of its median."""

VIEW_WEIGHTS, OTHER_WEIGHT = {"last": 1.0, "first": 0.4}, 0.1
"""How an utterance ends and begins tells asking from telling. Other cues are mostly wording."""

NUM_DRAWS = 16

MAX_WEIGHED = 128
"""Weighing every pair is cubic in the states, so only the largest take part."""

_LEAST_SHARE, _LEAST_SIZES = 0.005, (4, 10)
"""A state is too small to weigh below this share of the utterances, taken within these bounds."""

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
        How far apart the two sides of each merge are. It never falls, and states that are too
        small to weigh join at 0.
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
        finer = [size for size in spans if _LEVEL_STEP <= size / self.num_acts <= 2.5]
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
    views: Sequence[str] = (),
    partitions: Int[np.ndarray, "chain kept utterance"] | None = None,
    resolution: float = RESOLUTION,
) -> ActTree:
    """Join the states, numbered from 0 with no gaps. Differently pinned ones are joined last.

    Parameters
    ----------
    views
        The names of the data's views, if it has any.
    partitions
        The draws that the states sum up. Without them, the states are merged as a single draw.
    resolution
        A higher one gives fewer acts. The tree's heights are multiples of it.
    """
    sizes, words = np.bincount(states), data.counts()
    pinned = np.bincount(states[data.pins != FREE], minlength=len(sizes)) > 0
    absorbing = _absorbing_states(data, words, states, pinned)
    weighed, groups = np.unique(absorbing, return_inverse=True)
    small = np.flatnonzero(absorbing != np.arange(len(sizes)))
    pairs = [(absorbing[state], state) for state in small[np.argsort(sizes[small], kind="stable")]]

    draws = [states] if partitions is None else _spaced(partitions)
    weights, groups = _view_weights(data, views), groups[states]
    merged = [_merged(draw, groups, data, words, weights) for draw in draws]
    heights = np.array([between[np.ix_(homes, homes)] for between, homes in merged])
    odds = np.minimum(heights / resolution, 100) ** SHARPNESS
    joined, apart = _average_linkage(
        np.mean(odds / (1 + odds), axis=0), np.bincount(groups), pinned[weighed]
    )
    rising = np.maximum.accumulate([0.0] * len(pairs) + apart)
    pairs += [(weighed[first], weighed[second]) for first, second in joined]

    nodes, merges = np.arange(len(sizes)), np.empty((len(pairs), 2), int)
    for step, (first, second) in enumerate(pairs):
        merges[step] = nodes[first], nodes[second]
        nodes[first] = len(sizes) + step
    # Where draws disagree, few pairs are together in half of them, which is no sign of more acts.
    usual = np.median([len(np.unique(between > resolution, axis=0)) for between, _ in merged])
    num_acts = max(min(1 + np.count_nonzero(rising > 0.5), usual), pinned.sum())
    return ActTree(merges, (rising / (1 - rising)) ** (1 / SHARPNESS), int(num_acts))


def _spaced(
    partitions: Int[np.ndarray, "chain kept utterance"],
) -> list[Int[np.ndarray, " utterance"]]:
    """Return up to `NUM_DRAWS` draws, evenly spaced over all chains."""
    draws = partitions.reshape(-1, partitions.shape[-1])
    count = min(NUM_DRAWS, len(draws))
    chosen = (2 * np.arange(count) + 1) * len(draws) // (2 * count)
    return [draws[each].astype(np.int32) for each in chosen]


def _view_weights(data: Dialogues, names: Sequence[str]) -> Float[np.ndarray, " view"]:
    """Return the weight of one token of each view. A view of several tokens shares its weight."""
    tokens = np.bincount(data.views[data.tokens], minlength=data.num_views) / data.num_utterances
    if VIEW_WEIGHTS.keys() & set(names):
        weights = np.array([VIEW_WEIGHTS.get(name, OTHER_WEIGHT) for name in names])
    else:
        weights = np.full(
            data.num_views, sum(VIEW_WEIGHTS.values()) / data.num_views + OTHER_WEIGHT
        )
    return np.asarray(weights / np.maximum(tokens, 1))


def _merged(
    draw: Int[np.ndarray, " utterance"],
    groups: Int[np.ndarray, " utterance"],
    data: Dialogues,
    words: sparse.csr_array,
    view_weights: Float[np.ndarray, " view"],
) -> tuple[Float[np.ndarray, "cluster cluster"], Int[np.ndarray, " group"]]:
    """Return the heights between a draw's clusters, and the one that has most of each group."""
    absorbing = _absorbing_states(data, words, draw, np.zeros(draw.max() + 1, bool))
    clusters = np.unique(absorbing, return_inverse=True)[1][draw]
    members = _membership(clusters)
    heights = merge_heights(data, clusters, (members @ words).toarray().T, view_weights)
    return heights, (members @ _membership(groups).T).toarray().argmax(axis=0)


def _absorbing_states(
    data: Dialogues,
    words: sparse.csr_array,
    states: Int[np.ndarray, " utterance"],
    pinned: Bool[np.ndarray, " state"],
) -> Int[np.ndarray, " state"]:
    """Return, for a small state, the large one that suits its words, and for a large one itself."""
    sizes = np.bincount(states)
    largest = np.argsort(-sizes, kind="stable")[:MAX_WEIGHED]
    least = min(np.clip(_LEAST_SHARE * len(states), *_LEAST_SIZES), sizes.max())
    large = np.union1d(largest[sizes[largest] >= least], np.flatnonzero(pinned))
    counts = _membership(states) @ words
    smoothed = counts[large].toarray().T + _SMOOTHING
    log_words = np.log(smoothed / view_totals(data.views, smoothed)[data.views])
    absorbing = large[(counts @ log_words + np.log(sizes[large])).argmax(axis=1)]
    absorbing[large] = large
    return np.asarray(absorbing)


def _membership(labels: Int[np.ndarray, " utterance"]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(labels), int), (labels, np.arange(len(labels)))))


def _average_linkage(
    distances: Float[np.ndarray, "group group"],
    sizes: Int[np.ndarray, " group"],
    pinned: Bool[np.ndarray, " group"],
) -> tuple[list[tuple[int, int]], list[float]]:
    """Join the nearest groups in turn, averaging over utterances. The first of a pair lives on."""
    alive, pairs, heights = np.ones(len(sizes), bool), [], []
    for _ in sizes[1:]:
        allowed = np.triu(np.outer(alive, alive), 1)
        unpinned = allowed & ~np.outer(pinned, pinned)
        nearest = np.where(unpinned if unpinned.any() else allowed, distances, np.inf).argmin()
        first, second = divmod(int(nearest), len(sizes))
        pairs.append((first, second))
        heights.append(float(distances[first, second]))
        both = [first, second]
        distances[first] = distances[:, first] = np.average(distances[both], 0, sizes[both])
        sizes[first] += sizes[second]
        pinned[first] |= pinned[second]
        alive[second] = False
    return pairs, heights
