"""From the regression's scores to probabilities, and to an estimate of the accuracy.

Whether the best label is right is a logistic regression on its score, and on its lead over the
next. That is learned from how each example would have been tagged without its own label. The rows
that are asked about are the hard ones, so the share of them that is right would understate the
accuracy. How often a given score is right does carry over to the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit, logit, softmax

PRIOR_MEAN = np.array([-0.55, 1.8, 3.6])
PRIOR_SPREAD = np.array([0.2, 0.7, 0.7])
"""The coefficients of `_predictors` differ little from one corpus and scheme to another."""

MISFIT, MISFIT_GROWTH = 0.18, 0.05
"""Carrying over from the examples errs by this much in log odds, and more with their square."""

SHARPNESS = 8.0
"""If the best label is wrong, the odds between two others are e to this times their scores' gap."""

_TYPICAL_SCORE, _NEWTON_STEPS, _Z_90 = 0.4, 10, 1.645


@dataclass(frozen=True, eq=False)
class Calibration:
    """Laplace's approximation to the posterior of the logistic regression.

    Attributes
    ----------
    untaught
        The share of errors in which the right label has not been taught yet. As in Good and
        Turing's estimate, those are the labels with a single example.
    """

    coefficients: Float[np.ndarray, " 3"]
    covariance: Float[np.ndarray, "3 3"]
    untaught: float

    @classmethod
    def of(
        cls, held_out: Float[np.ndarray, "example label"], labels: Int[np.ndarray, " example"]
    ) -> Self:
        """Learn from each example's scores when it is left out, and its label."""
        predictors, is_right = _predictors(held_out), held_out.argmax(axis=1) == labels
        coefficients = PRIOR_MEAN
        for _ in range(_NEWTON_STEPS):
            chance = expit(predictors @ coefficients)
            gradient = predictors.T @ (is_right - chance)
            gradient -= (coefficients - PRIOR_MEAN) / PRIOR_SPREAD**2
            curvature = (predictors.T * chance * (1 - chance)) @ predictors
            covariance = np.linalg.inv(curvature + np.diag(PRIOR_SPREAD**-2))
            coefficients = coefficients + np.clip(covariance @ gradient, -1, 1)
        num_single = np.count_nonzero(np.bincount(labels) == 1)
        return cls(coefficients, covariance, min(1, (num_single + 0.5) / (sum(~is_right) + 1)))

    def confidence(self, scores: Float[np.ndarray, "row label"]) -> Float[np.ndarray, " row"]:
        """Return the probability that each row's best label is right."""
        return np.asarray(expit(_predictors(scores) @ self.coefficients), np.float32)

    def probabilities(
        self, scores: Float[np.ndarray, "row label"], confidence: Float[np.ndarray, " row"]
    ) -> Float[np.ndarray, "row label"]:
        """Share out what `confidence` leaves. What a row lacks of 1 is for an untaught label."""
        best = (np.arange(len(scores)), scores.argmax(axis=1))
        others = SHARPNESS * scores
        others[best] = -1e4
        shares = softmax(others, axis=1) * (1 - confidence[:, None]) * np.float32(1 - self.untaught)
        shares = np.minimum(shares, 0.999 * confidence[:, None])
        shares[best] = confidence
        return np.asarray(shares)

    def interval(
        self, estimate: float, scores: Float[np.ndarray, "row label"]
    ) -> tuple[float, float]:
        """Return a 90% interval around the mean confidence of rows like these."""
        chance = self.confidence(scores).astype(float)
        slope = (chance * (1 - chance)) @ _predictors(scores) / len(scores)
        log_odds = logit(np.clip(estimate, 1e-3, 1 - 1e-3))
        sampling = np.sqrt(slope @ self.covariance @ slope) / (expit(log_odds) * expit(-log_odds))
        reach = _Z_90 * np.hypot(sampling, MISFIT + MISFIT_GROWTH * log_odds**2)
        return float(expit(log_odds - reach)), float(expit(log_odds + reach))


def two_best(scores: Float[np.ndarray, "row label"]) -> Float[np.ndarray, "2 row"]:
    """Return each row's highest score and its next, which is 0 if there is no other label."""
    if scores.shape[1] == 1:
        return np.stack([scores[:, 0], np.zeros(len(scores))])
    rest, best = scores.copy(), (np.arange(len(scores)), scores.argmax(axis=1))
    rest[best] = -np.inf
    return np.stack([scores[best], rest.max(axis=1)])


def _predictors(scores: Float[np.ndarray, "row label"]) -> Float[np.ndarray, "row 3"]:
    best, second = two_best(scores)
    return np.column_stack([np.ones(len(best)), best - second, best - _TYPICAL_SCORE])
