"""Acts for new dialogues, and the table of assignments that fits and predictions share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import sparse
from scipy.special import softmax

from dialact.corpus import Corpus
from dialact.models.catalogue import Model
from dialact.models.counts import word_counts
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.pipeline.problem import read_source
from dialact.pipeline.view import FitView

_CROOK_STAND_IN = Model(sequential=False, smoothing=0.01)
"""Crook's dishes follow their tables' word counts, as a mixture's do under a weak prior."""


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """A fit's acts for new utterances, in input order.

    Attributes
    ----------
    probabilities
        The probability of each of the fit's acts. With `unseen`, a row adds up to 1.
    unseen
        The probability of an act that the fit has not seen.
    """

    corpus: Corpus
    names: tuple[str, ...]
    probabilities: Float[np.ndarray, "utterance act"]
    unseen: Float[np.ndarray, " utterance"]

    def __repr__(self) -> str:
        return f"<Prediction: {len(self.corpus):,} utterances, {len(self.names)} acts>"

    @property
    def labels(self) -> Int[np.ndarray, " utterance"]:
        """The most probable of the fit's acts."""
        return np.asarray(self.probabilities.argmax(axis=1), np.int32)

    @property
    def confidence(self) -> Float[np.ndarray, " utterance"]:
        """The probability of that act."""
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def assignments(self) -> pd.DataFrame:
        """The input's rows with their acts, laid out as a fit's are."""
        return assignment_table(self.corpus, self.labels, self.confidence, self.names)

    @property
    def full_table(self) -> pd.DataFrame:
        """The assignments, then a column ``p_unseen``, and a column ``p(NAME)`` for each act."""
        columns = ["p_unseen", *(f"p({name})" for name in self.names)]
        values = np.column_stack([self.unseen, self.probabilities]).astype(float).round(4)
        return pd.concat([self.assignments, pd.DataFrame(values, columns=columns)], axis=1)


def assignment_table(
    corpus: Corpus,
    labels: Int[np.ndarray, " utterance"],
    confidence: Float[np.ndarray, " utterance"],
    names: Sequence[str],
) -> pd.DataFrame:
    """Insert ``cluster`` and ``confidence`` after the text. Acts are numbers until one is named."""
    unnamed = all(name == str(act) for act, name in enumerate(names))
    table = corpus.table.copy()
    table.insert(3, "cluster", labels if unnamed else np.array(names, object)[labels])
    table.insert(4, "confidence", confidence.astype(float).round(4))
    return table


def predict(
    fit: FitView, source: Any, dialogue_lengths: Sequence[int] | None, options: Mapping[str, Any]
) -> Prediction:
    """Read and encode new dialogues as the fit's own were, and weigh each act for them."""
    corpus, data = read_source(source, dialogue_lengths, options)
    if data is None:
        if fit.encoder is None:
            raise InputError("This fit was made from counts, so it predicts counts and not text.")
        data = fit.encoder.encode(corpus)
    elif data.num_words != fit.data.num_words:
        raise InputError(f"The counts have {data.num_words} columns, not {fit.data.num_words}.")
    by_state = _state_probabilities(fit, replace(data, views=fit.data.views))
    membership = sparse.eye_array(fit.num_acts, format="csr")[fit.act_of_state]
    by_act = by_state[:, :-1] @ membership
    return Prediction(
        corpus, fit.names, corpus.in_input_order(by_act), corpus.in_input_order(by_state[:, -1])
    )


def _state_probabilities(fit: FitView, new: Dialogues) -> Float[np.ndarray, "utterance state+1"]:
    if fit.settings.model == "kmeans":
        return _nearness(fit, new)
    from dialact.inference.predict import state_probabilities

    draws = fit.draws
    means = {
        name: float(trace[:, draws.num_warmup :].mean()) for name, trace in draws.trace.items()
    }
    return state_probabilities(fit.model or _CROOK_STAND_IN, fit.data, fit.states, means, new)


def _nearness(fit: FitView, new: Dialogues) -> Float[np.ndarray, "utterance state+1"]:
    """Weigh K-means' centroids as unit Gaussians. It has no notion of a new cluster."""
    centroids = word_counts(fit.data, fit.states, fit.num_states) / np.bincount(fit.states)
    log_weights = new.counts() @ centroids - np.square(centroids).sum(axis=0) / 2
    return np.pad(softmax(log_weights, axis=1), ((0, 0), (0, 1)))
