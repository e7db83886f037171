"""Spread the taught labels over a fit's rows, and over new dialogues."""

from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.corpus import Corpus
from dialact.features.phrases import unit_rows
from dialact.pipeline.prediction import NewDialogues, Prediction
from dialact.pipeline.tagging import NO_LABEL, Accuracy, Acts, Tagging
from dialact.pipeline.view import FitView
from dialact.pipeline.votes import one_hot
from dialact.teaching.calibration import Calibration
from dialact.teaching.profiles import WEIGHTS, Profiles, profiler_of
from dialact.teaching.reach import Reach
from dialact.teaching.regression import Regression, Weights, take, tuned_weights
from dialact.teaching.vectors import Vectors

MIN_EXAMPLES, MIN_NARROW_EXAMPLES = 15, 50
"""Fewer examples than this give no estimate of the accuracy."""

CRUMBS = 0.1
"""Labels from all over the corpus that leave less than this of a discovered act take it whole."""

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
        named = () if self.lesson.only_taught else given.values()
        self._columns = pd.Index([*self.names, *named], dtype=object).unique()
        self._named = self._columns.get_indexer(list(map(given.get, range(fit.grouping.num_acts))))

    def _with_vectors(
        self, profiles: Profiles, corpus: Corpus, vectors: Vectors | None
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
        width = len(self._columns)
        prior_mean = one_hot(self._named[self.acts[self.rows]], width)
        return np.asarray((one_hot(self.labels, width) - prior_mean).toarray())

    @cached_property
    def _regression(self) -> Regression:
        return Regression.of(take(self.profiles, self.rows), self._residuals, self.weights)

    @cached_property
    def _calibration(self) -> Calibration:
        held_out = self._with_prior(self._regression.held_out.copy(), self.acts[self.rows])
        return Calibration.of(held_out, self.labels)

    @cached_property
    def _reach(self) -> Reach:
        return Reach.of(self.profiles, self.rows, self.labels)

    @property
    def _is_partial(self) -> bool:
        """Whether the examples say too little of the rows that their labels do not fit."""
        least = MIN_NARROW_EXAMPLES if self._reach.is_narrow else MIN_EXAMPLES
        return len(self.names) < 2 or len(self.rows) < least

    def _with_prior(
        self, scores: Float[np.ndarray, "row column"], acts: Int[np.ndarray, " row"]
    ) -> Float[np.ndarray, "row column"]:
        rows = np.flatnonzero(self._named[acts] >= 0)
        scores[rows, self._named[acts[rows]]] += 1
        return scores

    def scores(self, rows: Int[np.ndarray, " row"]) -> Float[np.ndarray, "row column"]:
        """Return the scores of some of the fit's rows, given by their places in dialogue order."""
        return self._with_prior(self._regression(take(self.profiles, rows)), self.acts[rows])

    def tag(self) -> Tagging:
        """Return the label that each of the fit's rows takes."""
        size = len(self.acts)
        best, confidence = np.empty(size, np.int32), np.empty(size, np.float32)
        for rows, scores in self._regression.blocks(self.profiles):
            scores = self._with_prior(scores, self.acts[rows])
            best[rows], confidence[rows] = scores.argmax(1), self._calibration.confidence(scores)
        choices, applies = self._choices(self.profiles, best, self.acts)
        confidence *= applies
        if not self._is_partial and not self._reach.is_narrow:
            is_crumb = np.bincount(self.acts, choices == NO_LABEL) < CRUMBS * np.bincount(self.acts)
            choices = np.where(is_crumb[self.acts] & (best < len(self.names)), best, choices)
        choices[self.rows] = NO_LABEL
        accuracy = self._accuracy(choices, confidence)
        choices[self.rows], confidence[self.rows] = self.labels, 1

        by_size = np.argsort(-np.bincount(choices[choices != NO_LABEL]), kind="stable")
        places = np.append(np.argsort(by_size), NO_LABEL).astype(np.int32)
        in_input_order = self.fit.corpus.in_input_order
        names = tuple(self.names[by_size])
        choices, confidence = in_input_order(places[choices]), in_input_order(confidence)
        return Tagging(names, choices, confidence, accuracy, size)

    def _choices(
        self, profiles: Profiles, best: Int[np.ndarray, " row"], acts: Int[np.ndarray, " row"]
    ) -> tuple[Int[np.ndarray, " row"], Float[np.ndarray, " row"]]:
        """Return each row's best column if it is a label that reaches it, and `Reach`'s doubt."""
        is_taught, has_examples = best < len(self.names), np.isin(acts, self.acts[self.rows])
        reaches, applies = self._reach.judge(profiles, best * is_taught, has_examples)
        choices = np.where(self.lesson.only_taught | (is_taught & reaches), best, NO_LABEL)
        return choices, applies if self._is_partial else np.ones_like(applies)

    def _accuracy(
        self, choices: Int[np.ndarray, " utterance"], confidence: Float[np.ndarray, " utterance"]
    ) -> Accuracy | None:
        tagged = np.flatnonzero(choices != NO_LABEL)
        if self._is_partial or not len(tagged):
            return None
        sample = np.random.default_rng(0).permutation(tagged)[:_SAMPLE]
        estimate = float(confidence[tagged].mean())
        low, high = self._calibration.interval(estimate, self.scores(sample))
        coverage = len(tagged) / (len(choices) - len(self.rows))
        return Accuracy(estimate, low, high, coverage, len(self.rows))

    def fitted_probabilities(
        self, acts: Acts, tagging: Tagging, discovered: Float[np.ndarray, "utterance discovered"]
    ) -> Float[np.ndarray, "utterance act"]:
        """Return the probability of each act for the fit's own rows, in input order."""
        scores = self._with_prior(self._regression(self.profiles), self.acts)
        scores, is_left = self.fit.corpus.in_input_order(scores), tagging.choices == NO_LABEL
        # The saved choice stands, even if an update has since moved the scores.
        rows, columns = np.flatnonzero(~is_left), self._columns.get_indexer(tagging.names)
        scores[rows, columns[tagging.choices[rows]]] = np.inf
        probabilities = self._by_act(acts, scores, tagging.confidence)
        probabilities[is_left] = discovered[is_left] @ one_hot(acts.of_discovered, len(acts.names))
        return probabilities

    def predict(self, acts: Acts, new: NewDialogues, vectors: Vectors | None) -> Prediction:
        """Tag new dialogues."""
        corpus = new.side.corpus
        profiles, discovered = profiler_of(self.fit).describe(new)
        profiles = self._with_vectors(profiles, corpus, vectors)
        old_acts = corpus.in_dialogue_order(discovered.labels)
        scores = self._with_prior(self._regression(profiles), old_acts)
        choices, applies = self._choices(profiles, scores.argmax(axis=1), old_acts)
        by_act = self._by_act(acts, scores, applies * self._calibration.confidence(scores))
        probabilities = corpus.in_input_order(by_act) * new.familiarity
        labels = corpus.in_input_order(by_act[:, : len(self.names)].argmax(axis=1).astype(np.int32))

        # An act that the labels took whole is no longer there to fall back on.
        fallback = acts.of_discovered[discovered.labels]
        is_left = (corpus.in_input_order(choices) == NO_LABEL) & (fallback != NO_LABEL)
        as_acts = one_hot(acts.of_discovered, len(acts.names))
        probabilities[is_left] = discovered.probabilities[is_left] @ as_acts
        return Prediction(corpus, acts.names, np.where(is_left, fallback, labels), probabilities)

    def _by_act(
        self,
        acts: Acts,
        scores: Float[np.ndarray, "row column"],
        confidence: Float[np.ndarray, " row"],
    ) -> Float[np.ndarray, "row act"]:
        places = pd.Index(acts.names, dtype=object).get_indexer(self._columns)
        by_column = self._calibration.probabilities(scores, confidence)
        return np.asarray(by_column @ one_hot(places, len(acts.names)))
