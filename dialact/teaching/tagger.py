"""Spread the taught labels over a fit's rows, and over new dialogues."""

from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.corpus import Corpus
from dialact.models.data import Dialogues
from dialact.pipeline import votes
from dialact.pipeline.prediction import Prediction, predict_discovered
from dialact.pipeline.tagging import NO_LABEL, Accuracy, Acts, Tagging
from dialact.pipeline.view import FitView
from dialact.teaching.calibration import Calibration
from dialact.teaching.phrases import unit_rows
from dialact.teaching.profiles import WEIGHTS, Profiles, profiler_of
from dialact.teaching.reach import Reach
from dialact.teaching.regression import Regression, Weights, take, tuned_weights

_SAMPLE = 1000


class Tagger:
    """A regression from profiles to the taught labels, one-hot.

    An act that the user has named starts out as a label of all its rows: it is the regression's
    prior mean. Examples then correct it where they disagree, and leave it alone elsewhere.

    Attributes
    ----------
    names
        The taught labels, sorted. Scores have a column for each, and then one for each named act
        that is not among them.
    rows, labels
        The examples' places in dialogue order, and their places in `names`.
    """

    def __init__(self, fit: FitView) -> None:
        self.fit, self.lesson = fit, fit.problem.lesson
        taught = self.lesson.rows
        self.rows = fit.corpus.in_input_order(np.arange(len(fit.corpus)))[taught]
        labels = np.array([self.lesson.labels[row] for row in taught.tolist()], object)
        self.labels, self.names = pd.factorize(labels, sort=True)
        self.profiles = self._with_vectors(profiler_of(fit).fitted, fit.corpus, self.lesson.vectors)
        self.acts = fit.act_of_state[fit.states]

        given = fit.grouping.given
        columns = pd.Index([*self.names, *given.values()], dtype=object).unique()
        if self.lesson.only_taught:
            columns = columns[: len(self.names)]
        named = columns.get_indexer([given.get(act) for act in range(fit.grouping.num_acts)])
        self._columns = columns
        self._prior_mean = votes.one_hot(named, max(len(columns), 1))

    def _with_vectors(
        self, profiles: Profiles, corpus: Corpus, vectors: Float[np.ndarray, "row size"] | None
    ) -> Profiles:
        if vectors is None or self.lesson.vectors is None:
            return profiles
        centre = self.lesson.vectors.mean(axis=0, dtype=np.float32)
        return profiles | {"vectors": unit_rows(corpus.in_dialogue_order(vectors) - centre)}

    @cached_property
    def weights(self) -> Weights:
        """What each term counts for."""
        prior = {name: WEIGHTS[name] for name in self.profiles}
        if len(self.names) < 2:
            return prior
        return tuned_weights(take(self.profiles, self.rows), self._residuals, prior)

    @cached_property
    def _residuals(self) -> Float[np.ndarray, "example column"]:
        targets = votes.one_hot(self.labels, self._prior_mean.shape[1])
        return np.asarray((targets - self._prior_mean[self.acts[self.rows]]).toarray())

    @cached_property
    def _regression(self) -> Regression:
        return Regression.of(take(self.profiles, self.rows), self._residuals, self.weights)

    @cached_property
    def _calibration(self) -> Calibration:
        held_out = self._regression.held_out + self._prior_mean[self.acts[self.rows]]
        return Calibration.of(held_out, self.labels)

    def scores(self, rows: Int[np.ndarray, " row"]) -> Float[np.ndarray, "row column"]:
        """Return the scores of some of the fit's rows, given by their places in dialogue order."""
        return np.asarray(
            self._regression(take(self.profiles, rows)) + self._prior_mean[self.acts[rows]]
        )

    def tag(self) -> Tagging:
        """Return the label that each of the fit's rows takes."""
        size = len(self.acts)
        choices, confidence = np.empty(size, np.int32), np.empty(size, np.float32)
        for rows, scores in self._regression.blocks(self.profiles):
            scores = scores + self._prior_mean[self.acts[rows]]
            choices[rows] = scores.argmax(axis=1)
            confidence[rows] = self._calibration.probabilities(scores).max(axis=1)
        choices = self._within_reach(self.profiles, choices)
        choices[self.rows] = NO_LABEL
        accuracy = self._accuracy(choices, confidence)
        choices[self.rows], confidence[self.rows] = self.labels, 1

        by_size = np.argsort(-np.bincount(choices[choices != NO_LABEL]), kind="stable")
        places = np.append(np.argsort(by_size), NO_LABEL).astype(np.int32)
        in_input_order = self.fit.corpus.in_input_order
        names = tuple(self.names[by_size])
        return Tagging(names, in_input_order(places[choices]), in_input_order(confidence), accuracy)

    def _within_reach(
        self, profiles: Profiles, best: Int[np.ndarray, " row"]
    ) -> Int[np.ndarray, " row"]:
        """Return each row's best column if that is a taught label that reaches it."""
        if self.lesson.only_taught:
            return best
        is_taught = best < len(self.names)
        reach = Reach.of(self.profiles, self.rows, self.labels)
        return np.where(is_taught & reach.covers(profiles, best * is_taught), best, NO_LABEL)

    def _accuracy(
        self, choices: Int[np.ndarray, " utterance"], confidence: Float[np.ndarray, " utterance"]
    ) -> Accuracy | None:
        tagged = np.flatnonzero(choices != NO_LABEL)
        if not len(tagged):
            return None
        sample = np.random.default_rng(0).permutation(tagged)[:_SAMPLE]
        estimate = float(confidence[tagged].mean())
        shift = estimate - float(confidence[sample].mean())
        bounds = self._calibration.interval(self.scores(sample), choices[sample])
        low, high = np.clip(np.add(bounds, shift), 0, 1).tolist()
        coverage = len(tagged) / (len(choices) - len(self.rows))
        return Accuracy(estimate, low, high, coverage, len(self.rows))

    def fitted_probabilities(
        self, acts: Acts, tagging: Tagging, discovered: Float[np.ndarray, "utterance discovered"]
    ) -> Float[np.ndarray, "utterance act"]:
        """Return the probability of each act for the fit's own rows, in input order."""
        scores = self._regression(self.profiles) + self._prior_mean[self.acts]
        probabilities = self._by_act(acts, self.fit.corpus.in_input_order(scores))
        is_left = tagging.choices == NO_LABEL
        probabilities[is_left] = discovered[is_left] @ _as_acts(acts)
        # What was saved stands, even if a merge or an update has since moved the scores.
        rows = np.flatnonzero(~is_left)
        own, confidence = (rows, acts.labels[rows]), tagging.confidence[rows]
        probabilities[own] = 0
        others = np.maximum(probabilities[rows].sum(axis=1), 1e-9)
        probabilities[rows] *= np.minimum(1, (1 - confidence) / others)[:, None]
        probabilities[own] = confidence
        return probabilities

    def predict(
        self,
        acts: Acts,
        corpus: Corpus,
        data: Dialogues,
        vectors: Float[np.ndarray, "utterance dimension"] | None,
    ) -> Prediction:
        """Tag new dialogues."""
        by_draw = list(votes.cluster_probabilities(self.fit, votes.chosen_draws(self.fit), data))
        discovered = predict_discovered(self.fit, corpus, data, by_draw)
        profiles = profiler_of(self.fit).describe(corpus, data, by_draw)
        profiles = self._with_vectors(profiles, corpus, vectors)
        old_acts = corpus.in_dialogue_order(discovered.labels)
        scores = self._regression(profiles) + self._prior_mean[old_acts]
        choices = corpus.in_input_order(self._within_reach(profiles, scores.argmax(axis=1)))

        probabilities = self._by_act(acts, corpus.in_input_order(scores))
        # An act that the labels took whole is no longer there to fall back on.
        is_left = (choices == NO_LABEL) & (acts.of_discovered[discovered.labels] != NO_LABEL)
        probabilities[is_left] = discovered.probabilities[is_left] @ _as_acts(acts)
        return Prediction(corpus, acts.names, probabilities.argmax(axis=1), probabilities)

    def _by_act(
        self, acts: Acts, scores: Float[np.ndarray, "row column"]
    ) -> Float[np.ndarray, "row act"]:
        places = pd.Index(acts.names, dtype=object).get_indexer(self._columns)
        return np.asarray(
            self._calibration.probabilities(scores) @ votes.one_hot(places, len(acts.names))
        )


def _as_acts(acts: Acts) -> Float[np.ndarray, "discovered act"]:
    return np.asarray(votes.one_hot(acts.of_discovered, len(acts.names)).toarray())
