"""What makes two utterances alike, as terms whose inner products add up to a kernel.

No term depends on the labels, or on how the states are grouped into acts.
"""

from collections.abc import Iterable
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import sparse

from dialact.corpus import Corpus
from dialact.evaluation.metrics import MISSING, contingency
from dialact.evaluation.partitions import PartitionSummary
from dialact.features.phrases import Phrases, unit_rows
from dialact.features.tokenise import tokenise
from dialact.features.tokens import Tokens
from dialact.models.data import Dialogues
from dialact.pipeline.prediction import NewDialogues, Prediction
from dialact.pipeline.sides import Side
from dialact.pipeline.view import FitView
from dialact.pipeline.votes import one_hot, whole_draws

Term: TypeAlias = sparse.csr_array | Float[np.ndarray, "utterance column"]
Profiles: TypeAlias = dict[str, Term]
"""Terms by name, each with a row of length at most 1 for each utterance, in dialogue order."""

WEIGHTS = {
    "words": 1.0,
    "cues": 0.7,
    "length": 0.35,
    "speaker": 0.3,
    "turn": 0.14,
    "draws": 0.65,
    "draws before": 0.2,
    "branch before": 0.25,
    "draws after": 0.12,
    "usage": 0.35,
    "words around": 0.25,
    "vectors": 1.5,
    "constant": 0.3,
}
"""What each term counts for before the labels have had their say, against a noise of 1."""

BRANCHES = (3, 6, 12)
"""The act tree is cut into this many branches, each cut as good as the others."""

SPEAKER_SHARE = 0.1
"""Speakers with fewer of the utterances than this count as one."""

USAGE_PRIOR = 10
"""A phrase's usage is shrunk as if it had also occurred this often in average surroundings."""

_LOG_LENGTHS = np.arange(0, 6, 0.5, dtype=np.float32)
_NEGLIGIBLE = 0.01

_profilers: WeakKeyDictionary[PartitionSummary, "Profiler"] = WeakKeyDictionary()


def profiler_of(fit: FitView) -> "Profiler":
    """Return a fit's profiler, which all that are taught from the same states share."""
    if (key := fit.partition) not in _profilers:
        _profilers[key] = Profiler(fit)
    return _profilers[key]


class Profiler:
    """Describes a fit's utterances, and new ones in the same columns.

    Attributes
    ----------
    fitted
        The profiles of the fit's own utterances.
    """

    def __init__(self, fit: FitView) -> None:
        corpus, side, draws = fit.problem.corpus, fit.problem.side, whole_draws(fit)
        shares = corpus.table["speaker"].value_counts(normalize=True)
        self._speakers = pd.Index(shares.index[shares >= SPEAKER_SHARE], dtype=object)
        self._num_draws = len(draws)

        cuts = sorted({min(size, fit.num_states) for size in BRANCHES})
        branches = sparse.hstack([one_hot(fit.tree.cut(size)) for size in cuts]).toarray()
        states = np.full(len(corpus), MISSING)
        states[side.places] = fit.states
        by_state = sparse.vstack([contingency(draw, states) for draw in draws], "csr")
        sizes = np.maximum(by_state.sum(axis=1), 1)[:, None]
        scale = np.sqrt(len(cuts) * len(draws))
        self._branches = np.asarray(by_state @ branches / sizes / scale, np.float32)

        tokens = _tokens(corpus)
        self._phrases, words = Phrases.learn(tokens)
        seats = self._seats(map(one_hot, draws))
        self._usage = self._learn_usage(corpus, words, seats)
        self.fitted = _of_side(self._profiles(corpus, fit.problem.data, tokens, words, seats), side)

    def describe(self, new: NewDialogues) -> tuple[Profiles, Prediction]:
        """Return the profiles of new utterances, and the discovered acts that come with them."""
        by_draw: list[sparse.csr_array] = []
        discovered = new.predict(lambda p: by_draw.append(sparse.csr_array(p * (p > _NEGLIGIBLE))))
        tokens = _tokens(new.corpus)
        words, seats = self._phrases.vectors(tokens), self._seats(by_draw)
        profiles = self._profiles(new.corpus, new.data, tokens, words, seats)
        return _of_side(profiles, new.side), discovered

    def _seats(self, by_draw: Iterable[sparse.csr_array]) -> sparse.csr_array:
        """Return rows whose product is the share of the draws that seat the two together."""
        return sparse.hstack(list(by_draw), "csr") * np.float32(self._num_draws**-0.5)

    def _speaker(self, corpus: Corpus) -> Float[np.ndarray, "utterance speaker"]:
        codes = self._speakers.get_indexer(corpus.table["speaker"]) + 1
        return corpus.in_dialogue_order(np.eye(len(self._speakers) + 1, dtype=np.float32)[codes])

    def _learn_usage(
        self, corpus: Corpus, words: sparse.csr_array, seats: sparse.csr_array
    ) -> Float[np.ndarray, "phrase surrounding"]:
        """Return who says each phrase, in which branches, and between which.

        Phrases that are used alike then count as alike, though only one is in a taught row.
        """
        branches, starts = seats @ self._branches, corpus.starts
        around = np.hstack(
            [branches, _before(branches, starts), _after(branches, starts), self._speaker(corpus)]
        )
        around = (around - around.mean(axis=0)) / (around.std(axis=0) + 0.05)
        contains = words.sign()
        return np.asarray(contains.T @ around / (contains.sum(axis=0) + USAGE_PRIOR)[:, None])

    def _profiles(
        self,
        corpus: Corpus,
        data: Dialogues,
        tokens: Tokens,
        words: sparse.csr_array,
        seats: sparse.csr_array,
    ) -> Profiles:
        starts = corpus.starts
        log_lengths = np.log1p(tokens.lengths if len(tokens.ids) else data.lengths)
        bands = np.exp(
            -2 * np.square(np.minimum(log_lengths[:, None], _LOG_LENGTHS[-1]) - _LOG_LENGTHS)
        )
        speakers = corpus.in_dialogue_order(corpus.table["speaker"])
        turn = np.where(starts, 2, speakers != np.roll(speakers, 1))
        return {
            "words": words,
            "cues": unit_rows(data.counts()),
            "length": unit_rows(bands * (bands > _NEGLIGIBLE)),
            "speaker": self._speaker(corpus),
            "turn": unit_rows(np.hstack([np.eye(3)[turn], np.eye(3)[np.roll(turn, -1)]])),
            "draws": seats,
            "draws before": _before(seats, starts),
            "branch before": _before(seats @ self._branches, starts),
            "draws after": _after(seats, starts),
            "usage": unit_rows(words @ self._usage),
            "words around": unit_rows(_before(words, starts) + _after(words, starts)),
            "constant": np.ones((len(corpus), 1), np.float32),
        }


def _of_side(profiles: Profiles, side: Side) -> Profiles:
    if isinstance(side.places, slice):
        return profiles
    return {name: term[side.places] for name, term in profiles.items()}


def _tokens(corpus: Corpus) -> Tokens:
    return tokenise(corpus.in_dialogue_order(corpus.table["text"]))


def _before(term: Term, starts: Bool[np.ndarray, " utterance"]) -> Term:
    """Give each utterance the row of the one before it in its dialogue, or else zeros."""
    return one_hot(np.where(starts, -1, np.arange(len(starts)) - 1), len(starts)) @ term


def _after(term: Term, starts: Bool[np.ndarray, " utterance"]) -> Term:
    ends = np.roll(starts, -1)
    return one_hot(np.where(ends, -1, np.arange(len(ends)) + 1), len(ends)) @ term
