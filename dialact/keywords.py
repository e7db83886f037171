"""The words that tell acts apart, in a form that people can read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import regex
from jaxtyping import Bool, Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features.tokenise import tokenise
from dialact.features.tokens import Tokens, number, offsets_of
from dialact.models.data import Dialogues

NUM_WORDS, NUM_COMMONEST = 10, 20

SAMPLE_SIZE, MIN_QUOTA = 40_000, 1000
"""About how many utterances are read in all, and the fewest from a group that has as many."""

MIN_SHARE, MIN_LIFT = 0.01, 1.5
"""A distinctive word is in this share of its act, and this many times as common as outside."""

NUM_JOINS, MIN_JOINED, MIN_BOND = 7, 4, 0.04
"""Rounds of joining characters, and the least count and Dice coefficient of a pair to join."""

_CHARACTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{lb=SA}]")
# In Japanese a word begins where kanji follow kana, unless the kana is an honorific prefix.
_ENDS_IN_KANA = regex.compile(r"(?![おご]$).*\p{Hiragana}")
_STARTS_WORD = regex.compile(r"[おご]?\p{Han}|[おご]$")
_SAYS_NOTHING = regex.compile(r"[\p{P}--[?!¿¡؟]]+|\p{Hiragana}", regex.V1)


@dataclass(frozen=True, eq=False)
class Sample:
    """The utterances that are read to describe some groups: all of them, in a small corpus.

    Attributes
    ----------
    rows
        Their places in dialogue order, group by group. Group ``g`` is ``bounds[g]:bounds[g + 1]``.
    sizes
        The size of each group in the whole corpus.
    tokens
        Their `readable_words` or, with no text, the columns of the counts.
    """

    rows: Int[np.ndarray, " row"]
    bounds: Int[np.ndarray, " group+1"]
    sizes: Int[np.ndarray, " group"]
    texts: list[str]
    tokens: Tokens

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        groups: Int[np.ndarray, " utterance"],
        num_groups: int,
        data: Dialogues | None = None,
    ) -> Self:
        """Sample each group, given in dialogue order. Small groups are taken whole."""
        sizes = np.bincount(groups, minlength=num_groups)
        quota = max(SAMPLE_SIZE // num_groups, MIN_QUOTA)
        rows = np.flatnonzero(np.random.default_rng(0).random(len(groups)) * sizes[groups] < quota)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        sample = cls.of_rows(corpus, rows, np.bincount(groups[rows], minlength=num_groups))
        tokens = sample.tokens
        if data is not None and not any(sample.texts):
            columns = [f"#{word}" for word in range(data.num_words)]
            tokens = Tokens(data.tokens, data.offsets, columns).take(rows)
        return replace(sample, sizes=sizes, tokens=tokens)

    @classmethod
    def of_rows(
        cls, corpus: Corpus, rows: Int[np.ndarray, " row"], sizes: Int[np.ndarray, " group"]
    ) -> Self:
        """Read all of these utterances, which are groups of the given sizes end to end."""
        texts = corpus.table["text"].take(corpus.order[rows]).tolist()
        return cls(rows, offsets_of(sizes), sizes, texts, readable_words(texts))

    @cached_property
    def contains(self) -> sparse.csr_array:
        """The utterances × words matrix with 1 where an utterance has a word."""
        sets = self.tokens.distinct()
        shape = (len(sets), max(len(sets.words), 1))
        return sparse.csr_array((np.ones(len(sets.ids)), sets.ids, sets.offsets), shape)

    @cached_property
    def commonest(self) -> dict[int, int]:
        """The few words that are used most, each with its count."""
        counts = self.tokens.frequencies
        return {
            word: counts[word]
            for word in np.argsort(-counts, kind="stable")[:NUM_COMMONEST].tolist()
        }

    def members(self, group: int) -> Int[np.ndarray, " member"]:
        """Return the places of a group's utterances in the sample."""
        return np.arange(self.bounds[group], self.bounds[group + 1])


def readable_words(texts: Iterable[str]) -> Tokens:
    """Split texts into words that mean something alone.

    The tokeniser gives single characters for scripts without spaces. Here they are joined into
    the words and set phrases that this corpus repeats. Commas and the like are dropped.
    """
    tokens = tokenise(texts)
    for _ in range(NUM_JOINS):
        unspaced = _matches(_CHARACTER.match, tokens)
        if not unspaced.any():
            break
        after_kana = _matches(_ENDS_IN_KANA.fullmatch, tokens)[:-1]
        apart = after_kana & _matches(_STARTS_WORD.match, tokens)[1:]
        apart |= np.diff(tokens.utterances) > 0
        tokens = _join_neighbours(tokens, np.flatnonzero(unspaced[:-1] & unspaced[1:] & ~apart))
    return tokens.where(~_matches(_SAYS_NOTHING.fullmatch, tokens))


def _matches(test: Callable[[str], object], tokens: Tokens) -> Bool[np.ndarray, " token"]:
    return np.array([bool(test(word)) for word in tokens.words], bool).take(tokens.ids)


def _join_neighbours(tokens: Tokens, first: Int[np.ndarray, " pair"]) -> Tokens:
    """Join each token in `first` to the next, if their bond is stronger than those either side."""
    left, right = tokens.ids[first].astype(np.int64), tokens.ids[first + 1]
    _, pair, counts = np.unique(left << 32 | right, return_inverse=True, return_counts=True)
    frequencies = tokens.frequencies
    dice = 2 * counts[pair] / (frequencies[left] + frequencies[right])
    bond = np.zeros(len(tokens.ids) + 1)
    bond[first] = np.where(counts[pair] >= MIN_JOINED, dice, 0)
    joins = (bond[first] >= MIN_BOND) & (bond[first] > bond[first - 1])
    joins &= bond[first] >= bond[first + 1]

    _, example, kind = np.unique(pair[joins], return_index=True, return_inverse=True)
    pieces = zip(left[joins][example].tolist(), right[joins][example].tolist(), strict=True)
    # Different pairs can spell the same word.
    codes, words = number([*tokens.words, *(tokens.words[a] + tokens.words[b] for a, b in pieces)])
    ids, keep = tokens.ids.copy(), np.ones(len(tokens.ids), bool)
    ids[first[joins]] = len(tokens.words) + kind
    keep[first[joins] + 1] = False
    return Tokens(codes[ids], tokens.offsets, words).where(keep)


def distinctive_words(sample: Sample) -> list[tuple[str, ...]]:
    """Rank each group's words by p log(p / q).

    Here p is the share of the group's utterances that have the word, and q that of all the others.
    A word needs both to be common in the group and to be rarer elsewhere.
    """
    sizes, words, read = sample.sizes, sample.tokens.words, np.diff(sample.bounds)
    weights = np.repeat(sizes / np.maximum(read, 1), read)
    members = sparse.csr_array((weights, np.arange(len(weights)), sample.bounds))
    counts = members @ sample.contains
    cells = counts.tocoo()
    size = sizes[cells.row]
    inside = cells.data / size
    outside = (counts.sum(axis=0)[cells.col] - cells.data + 0.5) / (sizes.sum() - size + 1)
    # A lone act has nothing to differ from, so its commonest words describe it.
    lift = inside / outside if len(sizes) > 1 else np.full(cells.nnz, MIN_LIFT)
    telling = (lift >= MIN_LIFT) & (inside >= MIN_SHARE) & (cells.data >= np.minimum(size, 2))
    scores = sparse.csr_array((telling * inside * np.log(lift), cells.coords), counts.shape)
    return [tuple(words[word] for word in top) for top in top_of_rows(scores, NUM_WORDS)]


def top_of_rows(matrix: sparse.csr_array, limit: int) -> list[dict[int, float]]:
    """Return each row's largest positive entries by column, from the largest down."""
    matrix = sparse.csr_array(matrix).sorted_indices()
    tops = []
    for start, stop in pairwise(matrix.indptr.tolist()):
        best = start + np.argsort(-matrix.data[start:stop], kind="stable")[:limit]
        best = best[matrix.data[best] > 0]
        tops.append(
            dict(zip(matrix.indices[best].tolist(), matrix.data[best].tolist(), strict=True))
        )
    return tops
