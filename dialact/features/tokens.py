"""Sequences of words, stored flat so that cost follows the tokens."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Self, TypeVar

import numpy as np
import regex
from jaxtyping import Bool, Int
from scipy import sparse

Value = TypeVar("Value", bound=Hashable)


def number(values: Iterable[Value]) -> tuple[Int[np.ndarray, " value"], list[Value]]:
    """Give each distinct value a number. Return the numbers, and the values that they stand for."""
    numbers: dict[Value, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, values), np.int32), list(numbers)


def offsets_of(lengths: Sequence[int] | Int[np.ndarray, " row"]) -> Int[np.ndarray, " row+1"]:
    """Return where each of these rows begins when they lie end to end, and where the last ends."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Tokens:
    """The words of each utterance, in the order spoken.

    Attributes
    ----------
    ids
        Positions in `words`, for every utterance end to end.
    offsets
        Utterance ``i`` is ``ids[offsets[i]:offsets[i + 1]]``, which may be empty.
    words
        Distinct strings, some of which may not occur.
    """

    ids: Int[np.ndarray, " token"]
    offsets: Int[np.ndarray, " utterance+1"]
    words: list[str]

    @classmethod
    def from_lists(cls, utterances: Iterable[Sequence[str]]) -> Self:
        """Build from each utterance's words, holding one utterance's strings at a time."""
        lengths = []

        def flattened() -> Iterable[str]:
            for words in utterances:
                lengths.append(len(words))
                yield from words

        ids, words = number(flattened())
        return cls(ids, offsets_of(lengths), words)

    @classmethod
    def one_each(cls, codes: Int[np.ndarray, " utterance"], words: Sequence[str]) -> Self:
        """Give each utterance the single token ``words[code]``, or none if its code is negative."""
        return cls(codes[codes >= 0].astype(np.int32), offsets_of(codes >= 0), list(words))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int[np.ndarray, " utterance"]:
        """The number of tokens in each utterance."""
        return np.diff(self.offsets)

    @property
    def utterances(self) -> Int[np.ndarray, " token"]:
        """The utterance of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def positions(self) -> Int[np.ndarray, " token"]:
        """How many tokens come before each token in its utterance."""
        return np.asarray(np.arange(len(self.ids)) - np.repeat(self.offsets[:-1], self.lengths))

    @property
    def frequencies(self) -> Int[np.ndarray, " word"]:
        """How often each word occurs."""
        return np.bincount(self.ids, minlength=len(self.words))

    def matches(self, pattern: regex.Pattern[str]) -> Bool[np.ndarray, " token"]:
        """Tell which tokens begin with the pattern."""
        by_word = np.array([pattern.match(word) is not None for word in self.words], bool)
        return np.asarray(by_word[self.ids])

    def by_dialogue(self, dialogues: Int[np.ndarray, " utterance"]) -> sparse.csr_array:
        """Return the dialogues × words count matrix, given each utterance's dialogue."""
        cells = (np.repeat(dialogues, self.lengths), self.ids)
        shape = (dialogues[-1] + 1, len(self.words))
        return sparse.csr_array((np.ones(len(self.ids)), cells), shape)

    def backwards(self) -> Self:
        """Return each utterance from its last token to its first."""
        sources = np.repeat(self.offsets[1:] - 1, self.lengths) - self.positions
        return type(self)(self.ids[sources], self.offsets, self.words)

    def take(self, rows: Int[np.ndarray, " row"]) -> Self:
        """Return the given utterances, which may repeat."""
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        sources = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        sources += np.arange(offsets[-1])
        return type(self)(self.ids[sources], offsets, self.words)

    def where(self, keep: Bool[np.ndarray, " token"]) -> Self:
        """Return only the chosen tokens. Every utterance keeps its row."""
        return type(self)(self.ids[keep], offsets_of(keep)[self.offsets], self.words)

    def distinct(self) -> Self:
        """Return each utterance as a set: every word once, in order of id."""
        pairs = np.sort(self.utterances.astype(np.int64) * len(self.words) + self.ids)
        ids = (pairs % len(self.words)).astype(np.int32)
        return type(self)(ids, self.offsets, self.words).where(np.diff(pairs, prepend=-1) > 0)

    def to_lists(self) -> list[list[str]]:
        """Return each utterance's words."""
        words = np.array(self.words, object)[self.ids]
        return [list(row) for row in np.split(words, self.offsets[1:])[:-1]]
