"""Encoded dialogues: all that a model sees of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Bool, Int
from scipy import sparse

from dialact.models.errors import InputError

FREE = -1
"""The pin of an utterance whose cluster is to be inferred."""

MAX_TOKENS = 2**29
"""The samplers index tokens, with some padding, in 32 bits."""


@dataclass(frozen=True, eq=False)
class Dialogues:
    """Bags of words in dialogue order, stored flat so that cost follows the tokens.

    Attributes
    ----------
    tokens
        The word ids of every utterance, end to end.
    offsets
        Utterance ``i`` is ``tokens[offsets[i]:offsets[i + 1]]``, which may be empty.
    starts
        Whether each utterance opens a dialogue.
    views
        The view of each word, in ascending order. A cluster has one categorical distribution
        for each view. Plain bags of words have a single view.
    contexts
        Which transition matrix leads into each utterance: with speakers, 1 where the speaker
        changes and 0 elsewhere. All zero gives an ordinary HMM.
    pins
        A known cluster (0, 1, ..., with no gaps) for each utterance, or `FREE`.
    """

    tokens: Int[np.ndarray, " token"]
    offsets: Int[np.ndarray, " utterance+1"]
    starts: Bool[np.ndarray, " utterance"]
    views: Int[np.ndarray, " word"]
    contexts: Int[np.ndarray, " utterance"]
    pins: Int[np.ndarray, " utterance"]

    @classmethod
    def from_counts(
        cls,
        counts: sparse.sparray | sparse.spmatrix | Int[np.ndarray, "utterance word"],
        dialogue_lengths: Sequence[int] | Int[np.ndarray, " dialogue"] | None = None,
        views: Int[np.ndarray, " word"] | None = None,
    ) -> Self:
        """Build from a count matrix. Without lengths, the rows are a single dialogue."""
        matrix = sparse.csr_array(counts)
        num_utterances, num_words = matrix.shape
        if num_utterances == 0 or num_words == 0:
            raise InputError("The count matrix is empty.")
        if not np.all(np.isfinite(matrix.data) & (matrix.data >= 0)) or np.any(matrix.data % 1):
            raise InputError("Counts must be whole numbers, zero or more; tf-idf weights are not.")
        lengths = np.asarray([num_utterances] if dialogue_lengths is None else dialogue_lengths)
        if lengths.sum() != num_utterances or np.any(lengths < 1) or np.any(lengths % 1):
            raise InputError(
                f"Dialogue lengths must be positive whole numbers that add up to the "
                f"{num_utterances:,} utterances; these add up to {lengths.sum():,}."
            )
        views = np.zeros(num_words, np.int32) if views is None else views.astype(np.int32)
        if matrix.data.sum(dtype=float) > MAX_TOKENS:
            raise InputError(
                f"The corpus has more than {MAX_TOKENS:,} tokens, the most that dialact "
                "holds. Fit a sample of its dialogues, and predict the rest."
            )
        repeats = matrix.data.astype(np.int32)
        starts = np.zeros(num_utterances, bool)
        starts[(np.cumsum(lengths) - lengths).astype(int)] = True
        return cls(
            tokens=np.repeat(matrix.indices.astype(np.int32), repeats),
            offsets=np.append([0], np.cumsum(repeats))[matrix.indptr].astype(np.int32),
            starts=starts,
            views=views,
            contexts=np.zeros(num_utterances, np.int32),
            pins=np.full(num_utterances, FREE, np.int32),
        )

    @classmethod
    def from_lists(cls, dialogues: Sequence[Sequence[Sequence[int]]], num_words: int) -> Self:
        """Build from word ids, nested by dialogue and utterance."""
        utterances = [utterance for dialogue in dialogues for utterance in dialogue]
        rows = np.repeat(np.arange(len(utterances)), [len(words) for words in utterances])
        words = np.array([word for utterance in utterances for word in utterance], int)
        counts = sparse.coo_array(
            (np.ones_like(words), (rows, words)), (len(utterances), num_words)
        )
        return cls.from_counts(counts, [len(dialogue) for dialogue in dialogues])

    @property
    def num_utterances(self) -> int:
        """The number of utterances, N."""
        return len(self.starts)

    @property
    def num_dialogues(self) -> int:
        """The number of dialogues."""
        return int(self.starts.sum())

    @property
    def num_words(self) -> int:
        """The size of the vocabulary over all views, |W|."""
        return len(self.views)

    @property
    def num_views(self) -> int:
        """The number of views."""
        return int(self.views[-1]) + 1

    @property
    def num_contexts(self) -> int:
        """The number of transition matrices that these dialogues use."""
        return int(self.contexts.max()) + 1

    @property
    def lengths(self) -> Int[np.ndarray, " utterance"]:
        """The number of tokens in each utterance."""
        return np.diff(self.offsets)

    @property
    def dialogue_ids(self) -> Int[np.ndarray, " utterance"]:
        """The dialogue of each utterance, counted from 0."""
        return np.asarray(np.cumsum(self.starts) - 1)

    @property
    def dialogue_lengths(self) -> Int[np.ndarray, " dialogue"]:
        """The number of utterances in each dialogue."""
        return np.bincount(self.dialogue_ids)

    @property
    def token_utterances(self) -> Int[np.ndarray, " token"]:
        """The utterance of each token."""
        return np.repeat(np.arange(self.num_utterances, dtype=np.int32), self.lengths)

    def check_truncation(self, truncation: int) -> None:
        """Refuse a number of clusters that leaves no choice, or no room beside the pinned ones."""
        if truncation < (least := max(2, int(self.pins.max()) + 2)):
            raise InputError(f"The truncation must be at least {least}, not {truncation}.")

    def choose(self, size: int, seed: int) -> Bool[np.ndarray, " dialogue"]:
        """Choose `size` dialogues at random, or all if there are no more than that."""
        return np.random.default_rng(seed).permutation(self.num_dialogues) < size

    def counts(self) -> sparse.csr_array:
        """Return the utterances × words count matrix."""
        matrix = sparse.csr_array(
            (np.ones_like(self.tokens), self.tokens, self.offsets),
            shape=(self.num_utterances, self.num_words),
            copy=True,
        )
        matrix.sum_duplicates()
        return matrix

    def select(self, keep: Bool[np.ndarray, " dialogue"]) -> Self:
        """Return the chosen dialogues, in order and with the same vocabulary."""
        kept = keep[self.dialogue_ids]
        return replace(
            self,
            tokens=self.tokens[np.repeat(kept, self.lengths)],
            offsets=np.append([0], np.cumsum(self.lengths[kept])).astype(np.int32),
            starts=self.starts[kept],
            contexts=self.contexts[kept],
            pins=self.pins[kept],
        )
