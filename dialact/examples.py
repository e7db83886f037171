"""Choose a few utterances to stand for many."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.keywords import Sample

NUM_CANDIDATES = 300
"""How many of a group's utterances are compared with each other."""

MAX_OVERLAP = 0.7
"""Two examples that share more of their words than this read as the same example."""


def tf_idf(sample: Sample) -> sparse.csr_array:
    """Return a vector of length 1 for each utterance that has words. Rare words count for more."""
    pairs = sample.contains.tocoo()
    weights = np.log((1 + pairs.shape[0]) / np.bincount(pairs.col)[pairs.col])
    weights /= np.sqrt(np.bincount(pairs.row, weights**2))[pairs.row]
    return sparse.csr_array((weights, pairs.coords), pairs.shape)


def typical_examples(
    sample: Sample,
    vectors: sparse.csr_array,
    members: Int[np.ndarray, " member"],
    confidence: Float[np.ndarray, " row"],
    limit: int,
) -> list[int]:
    """Return members that together span them all, as places in the sample.

    A member is covered as far as its cosine with the nearest example. Each example in turn is the
    one that adds most to the total cover, so a theme with one example seldom gets another.
    """
    if len(members) > NUM_CANDIDATES:
        members = np.sort(np.random.default_rng(0).choice(members, NUM_CANDIDATES, replace=False))
    if len(members) <= 1:
        return [row for row in members.tolist() if _is_new(sample, row, [])]
    own = vectors[members]
    cosines = (own @ own.T).toarray()
    # The cosine alone favours scraps made of the commonest words, and speeches that have them all.
    lengths = np.log1p(np.diff(own.indptr))
    merit = confidence[members] * np.exp(-np.abs(lengths - np.median(lengths)) / 2)
    cover = np.zeros(len(members))
    chosen: list[int] = []
    while len(chosen) < limit:
        gains = (np.maximum(cosines - cover, 0).sum(axis=1) + 1e-6) * merit
        ranked = np.argsort(-gains.round(9), kind="stable").tolist()
        best = next((at for at in ranked if _is_new(sample, members[at], chosen)), None)
        if best is None:
            break
        chosen.append(int(members[best]))
        cover = np.maximum(cover, cosines[best])
    return chosen


def borderline_examples(
    sample: Sample,
    members: Int[np.ndarray, " member"],
    confidence: Float[np.ndarray, " row"],
    limit: int,
    shown: Sequence[int],
) -> list[int]:
    """Return the least certain members, no two alike and none like those already `shown`."""
    chosen: list[int] = []
    for row in members[np.argsort(confidence[members], kind="stable")[:NUM_CANDIDATES]].tolist():
        if len(chosen) == limit:
            break
        if _is_new(sample, row, [*shown, *chosen]):
            chosen.append(row)
    return chosen


def _is_new(sample: Sample, row: int, shown: Sequence[int]) -> bool:
    """Tell whether an utterance has text, and reads differently from all that are shown."""
    ids, offsets = sample.contains.indices, sample.contains.indptr

    def words(row: int) -> set[int]:
        return set(ids[offsets[row] : offsets[row + 1]].tolist())

    own = words(row)
    return bool(sample.texts[row].strip()) and all(
        other != own and len(other & own) <= MAX_OVERLAP * len(other | own)
        for other in map(words, shown)
    )
