"""A view: one way of looking at utterances, with a vocabulary of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.features.tokens import Tokens

RARE = "<rare word>"
"""Stands for the words outside a vocabulary. It holds a space, so no token can equal it."""

TOPIC_CORRELATION = 0.3
"""A word is its dialogue's own if two utterances of one dialogue correlate this much in it."""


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
    """

    tokens: Tokens
    min_count: int = 1
    max_words: int | None = None
    pool_rare: bool = False

    def learn_vocabulary(self, dialogues: Int[np.ndarray, " utterance"] | None = None) -> list[str]:
        """Return the words to keep, commonest first, with ties in alphabetical order.

        Given each utterance's dialogue, words that bunch in a few dialogues count for less.
        """
        frequencies, words = self.tokens.frequencies, self.tokens.words
        worth = frequencies if dialogues is None else frequencies * _spread(self.tokens, dialogues)
        common = np.flatnonzero((frequencies >= self.min_count) & (2 * worth >= self.min_count))
        kept = sorted(common, key=lambda word: (-worth[word], words[word]))[: self.max_words]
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


def _spread(tokens: Tokens, dialogues: Int[np.ndarray, " utterance"]) -> Float[np.ndarray, " word"]:
    """Return 1 for a word that is scattered over the dialogues, down to 0 for one that marks some.

    It compares how often two utterances of one dialogue share the word with how often chance would
    have it. An utterance must have each word at most once.
    """
    counts, frequencies = tokens.by_dialogue(dialogues), tokens.frequencies
    pairs = counts.T @ (np.bincount(dialogues) - 1)
    shared = counts.power(2).sum(axis=0) - frequencies
    expected = pairs * np.maximum(frequencies - 1, 0) / max(len(tokens) - 1, 1)
    # The imagined pairs keep a few coincidences from counting for much.
    correlation = (shared - expected) / (pairs - expected + 30)
    scattered = np.minimum((expected + 3) / (shared + 3), 1)
    return np.where(correlation > TOPIC_CORRELATION, 0, scattered)
