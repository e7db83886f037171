"""Utterances as tf-idf vectors of their words and pairs of words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import sparse

from dialact.features.tokens import Tokens

_NOTHING, _EDGE, _UNKNOWN, _FIRST_WORD = range(4)
"""A single word is paired with nothing, and a first or last word with the utterance's edge."""


@dataclass(frozen=True, eq=False)
class Phrases:
    """The words, and the pairs of adjacent words, that two or more utterances of a corpus have.

    Attributes
    ----------
    keys
        Each phrase, as one number made of its two words' numbers.
    weights
        Its inverse document frequency.
    """

    words: pd.Index
    keys: pd.Index
    weights: Float[np.ndarray, " phrase"]

    @classmethod
    def learn(cls, tokens: Tokens) -> tuple[Self, sparse.csr_array]:
        """Return the phrases of a corpus, and its vectors."""
        words = pd.Index(tokens.words, dtype=object)
        rows, keys = occurrences(tokens, words)
        columns, distinct = pd.factorize(keys)
        contains = _presence(rows, columns, (len(tokens), len(distinct)))
        counts = np.bincount(contains.indices, minlength=len(distinct))
        kept = np.flatnonzero(counts > 1)
        weights = 1 + np.log((1 + len(tokens)) / (1 + counts[kept]), dtype=np.float32)
        phrases = cls(words, pd.Index(distinct[kept]), weights)
        return phrases, phrases._weighed(contains[:, kept])

    def vectors(self, tokens: Tokens) -> sparse.csr_array:
        """Return the vectors of other utterances."""
        rows, keys = occurrences(tokens, self.words)
        columns = self.keys.get_indexer(keys)
        known = columns >= 0
        return self._weighed(_presence(rows[known], columns[known], (len(tokens), len(self.keys))))

    def _weighed(self, contains: sparse.csr_array) -> sparse.csr_array:
        contains.data = self.weights[contains.indices]
        return unit_rows(contains)


def unit_rows(matrix: sparse.csr_array | np.ndarray) -> sparse.csr_array:
    """Scale each row to length 1, so that products are cosines. A row of zeros stays one."""
    matrix = matrix.astype(np.float32)
    if not sparse.issparse(matrix):
        return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
    assert isinstance(matrix, sparse.csr_array)
    squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    matrix.data /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def occurrences(
    tokens: Tokens, words: pd.Index
) -> tuple[Int[np.ndarray, " occurrence"], Int[np.ndarray, " occurrence"]]:
    """Return the utterance and the key of every phrase that occurs."""
    places = words.get_indexer(pd.Index(tokens.words, dtype=object))
    ids = np.where(places < 0, _UNKNOWN, places + _FIRST_WORD).astype(np.int64)[tokens.ids]
    spoken = np.flatnonzero(tokens.lengths)
    before = np.where(tokens.positions == 0, _EDGE, np.roll(ids, 1))
    last = ids[tokens.offsets[spoken + 1] - 1]
    width = len(words) + _FIRST_WORD
    keys = [ids * width + _NOTHING, before * width + ids, last * width + _EDGE]
    return np.concatenate([tokens.utterances, tokens.utterances, spoken]), np.concatenate(keys)


def _presence(
    rows: Int[np.ndarray, " cell"], columns: Int[np.ndarray, " cell"], shape: tuple[int, int]
) -> sparse.csr_array:
    cells = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((np.ones(len(rows), bool), cells), shape)
