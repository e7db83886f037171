"""Cutting every cluster in two along its main division, to propose splits."""

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit

from dialact.inference.truncated.target import TruncatedModel
from dialact.models.counts import view_totals
from dialact.models.data import FREE

NUM_ITERATIONS = 12


def bisect(
    rng: np.random.Generator,
    target: TruncatedModel,
    labels: Int[np.ndarray, " utterance"],
    prior: Float[np.ndarray, " word"],
) -> Bool[np.ndarray, " utterance"]:
    """Fit a mixture of two within each cluster, and return who leaves for the second half.

    Each utterance is scored without its own counts. Otherwise its rare words would hold it on
    whichever side it started.
    """
    data, power = target.data, target.model.power
    matrix, size = data.counts(), int(labels.max()) + 1
    rows = np.repeat(np.arange(len(labels)), np.diff(matrix.indptr))
    word_odds = _Odds(
        rows, matrix.indices * size + labels[rows], power * matrix.data, prior[matrix.indices]
    )
    per_view = matrix @ np.eye(data.num_views)[data.views]
    rows, views = np.nonzero(per_view)
    view_odds = _Odds(
        rows,
        views * size + labels[rows],
        power * per_view[rows, views],
        view_totals(data.views, prior)[views],
    )
    size_odds = _Odds(np.arange(len(labels)), labels, np.ones(len(labels)), np.ones(len(labels)))
    leaving = rng.random(len(labels)).round()
    for _ in range(NUM_ITERATIONS):
        leaving = expit(word_odds(leaving) - view_odds(leaving) + size_odds(leaving))
    # Pins cannot leave, so the half that they lean to is the one that stays.
    pinned = data.pins != FREE
    swapped = np.bincount(labels[pinned], leaving[pinned] - 0.5, size) > 0
    return np.asarray(((rng.random(len(labels)) < leaving) ^ swapped[labels]) & ~pinned)


class _Odds:
    """``Σ n log(count in the second half / count in the first)`` over each utterance's cells."""

    def __init__(
        self, rows: np.ndarray, cells: np.ndarray, counts: np.ndarray, prior: np.ndarray
    ) -> None:
        self.rows, self.cells, self.counts, self.prior = rows, cells, counts, prior
        self.others = np.bincount(cells, counts)[cells] - counts

    def __call__(self, leaving: Float[np.ndarray, " utterance"]) -> Float[np.ndarray, " utterance"]:
        own = self.counts * leaving[self.rows]
        second = np.clip(np.bincount(self.cells, own)[self.cells] - own, 0, self.others)
        odds = np.log((second + self.prior) / (self.others - second + self.prior))
        return np.bincount(self.rows, self.counts * odds, len(leaving))
