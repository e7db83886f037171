"""Acts for new dialogues, and the table of assignments that fits and predictions share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from dialact.corpus import Corpus
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.pipeline import votes
from dialact.pipeline.novelty import foreignness
from dialact.pipeline.problem import read_source
from dialact.pipeline.sides import Side
from dialact.pipeline.view import FitView


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """A fit's acts for new utterances, in input order.

    Attributes
    ----------
    labels
        The most probable of the fit's acts. For K-means, the act of the nearest centroid.
    probabilities
        The probability of each of the fit's acts. With `unseen`, a row adds up to 1.
    """

    corpus: Corpus
    names: tuple[str, ...]
    labels: Int[np.ndarray, " utterance"]
    probabilities: Float[np.ndarray, "utterance act"]

    def __repr__(self) -> str:
        unseen = f", {self.is_unseen.sum():,} unseen" if self.is_unseen.any() else ""
        return f"<Prediction: {len(self.corpus):,} utterances, {len(self.names)} acts{unseen}>"

    @property
    def confidence(self) -> Float[np.ndarray, " utterance"]:
        """The probability of the act in `labels`."""
        return np.asarray(self.probabilities[np.arange(len(self.labels)), self.labels])

    @property
    def unseen(self) -> Float[np.ndarray, " utterance"]:
        """The probability of an act that the fit has not seen, or of text unlike its corpus."""
        return np.asarray(np.maximum(1 - self.probabilities.sum(axis=1), 0))

    @property
    def is_unseen(self) -> Bool[np.ndarray, " utterance"]:
        """Whether `unseen` is more probable than any act."""
        return np.asarray(self.unseen > self.confidence)

    @property
    def assignments(self) -> pd.DataFrame:
        """The input's rows with their acts, laid out as a fit's are."""
        return assignment_table(self.corpus, self.labels, self.confidence, self.names)

    @property
    def full_table(self) -> pd.DataFrame:
        """The assignments, then a column ``p_unseen``, and a column ``p(NAME)`` for each act."""
        table = self.assignments
        columns = ["p_unseen", *(f"p({name})" for name in self.names)]
        values = np.column_stack([self.unseen, self.probabilities]).astype(float).round(4)
        return pd.concat([table, pd.DataFrame(values, table.index, columns)], axis=1)


def assignment_table(
    corpus: Corpus,
    labels: Int[np.ndarray, " utterance"],
    confidence: Float[np.ndarray, " utterance"],
    names: Sequence[str],
) -> pd.DataFrame:
    """Insert ``cluster`` and ``confidence`` after the text. Acts are numbers until one is named."""
    unnamed = all(name == str(act) for act, name in enumerate(names))
    table = corpus.as_given()
    table.insert(3, "cluster", labels if unnamed else np.array(names, object)[labels])
    table.insert(4, "confidence", confidence.astype(float).round(4))
    return table


@dataclass(frozen=True, eq=False)
class NewDialogues:
    """Dialogues that were read, cut and encoded as a fit's own were.

    Attributes
    ----------
    side
        Those of their utterances whose acts are wanted.
    """

    fit: FitView
    corpus: Corpus
    data: Dialogues
    side: Side

    @classmethod
    def read(
        cls, fit: FitView, source: Any, lengths: Sequence[int] | None, options: Mapping[str, Any]
    ) -> Self:
        """Read any input that `dialact.fit` takes."""
        corpus, data = read_new(fit, source, lengths, options)
        if data is None:
            assert fit.encoder is not None
            data = fit.encoder.encode(corpus)
        return cls(fit, corpus, data, Side.of(corpus, data, fit.problem.speakers))

    @cached_property
    def familiarity(self) -> Float[np.ndarray, "utterance 1"]:
        """The probability that each of the side's utterances is like the corpus, in input order."""
        foreign = foreignness(self.fit.corpus, self.side.corpus)
        return self.side.corpus.in_input_order(1 - foreign.astype(np.float32))[:, None]

    def predict(
        self, on_draw: Callable[[Float[np.ndarray, "utterance cluster"]], None] = lambda _: None
    ) -> Prediction:
        """Weigh the discovered acts, and show `on_draw` each draw's `cluster_probabilities`."""
        fit, corpus = self.fit, self.side.corpus
        draws = votes.chosen_draws(fit)
        acts, num_acts = fit.act_of_state[fit.states], fit.grouping.num_acts
        shares = np.zeros((len(corpus), num_acts), np.float32)
        by_draw = votes.cluster_probabilities(fit, votes.whole_draws(fit), self.data)
        for draw, clusters in zip(draws, by_draw, strict=True):
            on_draw(clusters)
            ballots = votes.one_hot(votes.majorities(draw, acts, clusters.shape[1]), num_acts)
            shares += clusters[self.side.places] @ ballots / len(draws)
        labels = shares.argmax(axis=1).astype(np.int32)
        if fit.settings.model == "kmeans":
            labels = fit.act_of_state[votes.nearest_centroids(fit.data, fit.states, self.side.data)]
        shares = corpus.in_input_order(shares) * self.familiarity
        return Prediction(corpus, fit.grouping.names, corpus.in_input_order(labels), shares)


def read_new(
    fit: FitView, source: Any, dialogue_lengths: Sequence[int] | None, options: Mapping[str, Any]
) -> tuple[Corpus, Dialogues | None]:
    """Do `read_source`, and check that the fit can take what comes of it."""
    corpus, data = read_source(source, dialogue_lengths, options, like=fit.problem.corpus)
    if data is None and fit.encoder is None:
        raise InputError("This fit was made from counts, so it takes counts and not text.")
    if data is not None and data.num_words != fit.data.num_words:
        raise InputError(f"The counts have {data.num_words} columns, not {fit.data.num_words}.")
    return corpus, data
