"""Emission terms: how well an utterance's words suit a cluster."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from scipy.special import gammaln

from dialact.models.counts import first_words, view_totals
from dialact.models.data import Dialogues
from dialact.models.gamma import log_dirichlet_variates, log_rising
from dialact.models.model import Model

Number = Any
"""A scalar, or a NumPy or JAX vector over clusters: the formulas are plain arithmetic."""


def base_measure(model: Model, data: Dialogues) -> Float[np.ndarray, " word"]:
    """Return each word's share of the emission prior, with mean 1 within each view.

    The Dirichlet prior of a cluster's words is ``smoothing[views] * base_measure``.
    """
    if model.base == "uniform":
        return np.ones(data.num_words)
    frequency = np.bincount(data.tokens, minlength=data.num_words) + 1.0
    mean = view_totals(data.views, frequency) / np.bincount(data.views)
    return np.asarray(frequency / mean[data.views])


def urn_count(count: Number, own: Number, earlier: Number) -> Number:
    """Return a count as the exact Dirichlet-multinomial predictive sees it.

    The utterance's `earlier` uses of the count have raised it. In its `own` cluster the utterance
    is already counted, and the same factors come out in reverse order as ``count - 1 - earlier``.
    """
    return count - own + (1 - 2 * own) * earlier


def paper_count(count: Number, own: Number, uses: Number) -> Number:
    """Return count(t, w) of Higashinaka et al.: without the utterance, and never raised by it."""
    return count - own * uses


def word_probability(
    count: Number, pseudo_count: Number, total: Number, pseudo_total: Number
) -> tuple[Number, Number]:
    """Return P(w | t) = (count(t, w) + β) / (Σ count(t, w) + |W| β), as a fraction.

    At an empty table this is 1 / |W|, the paper's uniform term for a new one.
    """
    return count + pseudo_count, total + pseudo_total


def draw_log_words(
    rng: np.random.Generator,
    views: Int[np.ndarray, " word"],
    shapes: Float[np.ndarray, "word cluster"],
) -> Float[np.ndarray, "word cluster"]:
    """Draw log φ: a Dirichlet for each view of each cluster."""
    by_view = np.split(shapes, first_words(views)[1:])
    return np.concatenate([log_dirichlet_variates(rng, view) for view in by_view])


class Evidence(NamedTuple):
    """The counts that the likelihood of a partition depends on, without the zeros."""

    words: Int[np.ndarray, " cell"]
    counts: Float[np.ndarray, " cell"]
    totals: Float[np.ndarray, "view cluster"]

    @classmethod
    def from_counts(
        cls, counts: Float[np.ndarray, "word cluster"], totals: Float[np.ndarray, "view cluster"]
    ) -> Self:
        """Gather from word counts and their totals by view."""
        cells = np.flatnonzero(counts > 0)
        return cls(cells // counts.shape[1], counts.take(cells).astype(float), totals.astype(float))


def log_likelihood(
    evidence: Evidence, pseudo_counts: Float[np.ndarray, " word"], views: Int[np.ndarray, " word"]
) -> Float[np.ndarray, " view"]:
    """Return log p(x | z) for each view, with the clusters' word distributions integrated out."""
    pseudo_totals = view_totals(views, pseudo_counts)[:, None]
    cells = gammaln(evidence.counts + pseudo_counts[evidence.words])
    cells -= gammaln(pseudo_counts)[evidence.words]
    normalisers = log_rising(pseudo_totals, evidence.totals)
    by_word = np.bincount(evidence.words, cells, len(views))
    return np.asarray(view_totals(views, by_word) - normalisers.sum(axis=1))
