"""A view: one way of looking at utterances, with a vocabulary of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dialact.features.tokens import Tokens

RARE = "<rare word>"
"""Stands for the words outside a vocabulary. It holds a space, so no token can equal it."""


@dataclass(frozen=True)
class View:
    """Tokens that a cluster explains with one categorical distribution.

    Attributes
    ----------
    tokens
        Each utterance's tokens in this view, in dialogue order.
    min_count
        How often a word must occur to enter the vocabulary.
    max_words
        If given, only this many of the commonest words enter it.
    pool_rare
        Whether words outside the vocabulary count as `RARE`, or are left out.
    useful
        False leaves the view out of a new encoder. An encoder that has the view ignores this.
    """

    tokens: Tokens
    min_count: int = 1
    max_words: int | None = None
    pool_rare: bool = False
    useful: bool = True

    def learn_vocabulary(self) -> list[str]:
        """Return the words to keep, commonest first, with ties in alphabetical order."""
        frequencies, words = self.tokens.frequencies, self.tokens.words
        common = np.flatnonzero(frequencies >= self.min_count)
        kept = sorted(common, key=lambda word: (-frequencies[word], words[word]))[: self.max_words]
        pooled = self.pool_rare and frequencies[kept].sum() < frequencies.sum()
        return [words[word] for word in kept] + [RARE] * int(pooled)

    def counts(self, vocabulary: Sequence[str]) -> sparse.csr_array:
        """Return the utterances × vocabulary count matrix."""
        columns = {word: column for column, word in enumerate(vocabulary)}
        other = columns.get(RARE, -1)
        lookup = np.array([columns.get(word, other) for word in self.tokens.words], np.int32)
        known = self.tokens.where((lookup >= 0)[self.tokens.ids])
        matrix = sparse.csr_array(
            (np.ones(len(known.ids), np.int32), lookup[known.ids], known.offsets.astype(np.int32)),
            shape=(len(known), len(vocabulary)),
        )
        matrix.sum_duplicates()
        return matrix
