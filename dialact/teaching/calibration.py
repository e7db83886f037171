"""From the regression's scores to probabilities, and to an estimate of the accuracy.

Label ``c`` has a probability in proportion to ``exp(β f_c)``, and a label that has not been taught
yet to ``exp(β f₀)``. The two parameters are learned from how each example would have been tagged
without its own label. The rows that are asked about are the hard ones, so the share of them that
is right would understate the accuracy. How often a given score is right carries over to the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float, Int
from scipy.special import logsumexp, softmax

SHARPNESS, SHARPNESS_SPREAD = 6.0, 0.25
"""The median of ``β`` before any label, and the standard deviation of its logarithm."""

UNTAUGHT, UNTAUGHT_SPREAD = 0.1, 0.2
"""The same for ``f₀`` itself."""

MAX_EXAMPLES = 1000
_GRID = np.linspace(-4, 4, 25)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The posterior of ``β`` and ``f₀`` on a grid."""

    sharpness: Float[np.ndarray, " beta"]
    untaught: Float[np.ndarray, " f0"]
    posterior: Float[np.ndarray, "beta f0"]

    @classmethod
    def of(
        cls, held_out: Float[np.ndarray, "example label"], labels: Int[np.ndarray, " example"]
    ) -> Self:
        """Learn from each example's scores when it is left out, and its label."""
        sharpness = SHARPNESS * np.exp(SHARPNESS_SPREAD * _GRID)
        untaught = UNTAUGHT + UNTAUGHT_SPREAD * _GRID
        rows = np.random.default_rng(0).permutation(len(labels))[:MAX_EXAMPLES]
        is_only_example, labels = np.bincount(labels)[labels[rows]] == 1, labels[rows]
        scores = held_out[rows]
        own = np.where(
            is_only_example[:, None], untaught, scores[np.arange(len(rows)), labels, None]
        )
        log_likelihood = sharpness[:, None] * own.sum(axis=0)
        log_likelihood -= _log_normalisers(scores, sharpness, untaught).sum(axis=0)
        log_prior = -(_GRID[:, None] ** 2 + _GRID**2) / 2
        return cls(sharpness, untaught, softmax(log_likelihood + log_prior))

    def probabilities(
        self, scores: Float[np.ndarray, "row label"]
    ) -> Float[np.ndarray, "row label"]:
        """Return each label's probability. What a row lacks of 1 is for an untaught label."""
        sharpness = float(self.posterior.sum(axis=1) @ self.sharpness)
        untaught = float(self.posterior.sum(axis=0) @ self.untaught)
        odds = np.exp(np.minimum(sharpness * (scores - untaught), 60))
        return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))

    def interval(
        self, scores: Float[np.ndarray, "row label"], choices: Int[np.ndarray, " row"]
    ) -> tuple[float, float]:
        """Return a 90% interval for the mean probability of the labels that these rows took."""
        chosen = scores[np.arange(len(scores)), choices, None, None] * self.sharpness[:, None]
        means = np.exp(chosen - _log_normalisers(scores, self.sharpness, self.untaught)).mean(0)
        low, high = np.quantile(means, [0.05, 0.95], weights=self.posterior, method="inverted_cdf")
        return float(low), float(high)


def _log_normalisers(
    scores: Float[np.ndarray, "row label"],
    sharpness: Float[np.ndarray, " beta"],
    untaught: Float[np.ndarray, " f0"],
) -> Float[np.ndarray, "row beta f0"]:
    taught = np.column_stack([logsumexp(float(beta) * scores, axis=1) for beta in sharpness])
    return np.asarray(np.logaddexp(taught[:, :, None], sharpness[:, None] * untaught))
