"""One step of coordinate ascent on the evidence lower bound of a truncated model.

``q(z) q(φ) q(π) q(v)`` has a whole Markov chain ``q(z)`` for each dialogue, Dirichlets for the
words and rows, and Betas for the sticks. ``p(z | β)`` is convex in ``log β``, so Jensen's
inequality lets ``exp E[log β]`` stand for ``β`` in the rows' prior, and the bound is a true one.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import digamma

from dialact.inference.hmm.parameters import Counts, Parameters
from dialact.inference.truncated import sticks
from dialact.inference.truncated.target import (
    StickModel,
    TruncatedModel,
    log_hyperprior,
    log_path_prior,
    stick_weights,
)
from dialact.models.counts import view_totals
from dialact.models.emission import Evidence
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import Cells

NEGLIGIBLE = 1e-6
"""Smaller expected counts are dropped, so that the special functions' cost follows the tokens."""


class Factors(NamedTuple):
    """The global factors of ``q``: each is its prior, updated by these counts.

    Attributes
    ----------
    counts
        For ``q(φ)`` and ``q(π)``.
    tables
        For ``q(v)``: the expected tables of an HDP, or the sizes of a mixture's clusters.
    hyper
        The model at point estimates of its hyperparameters.
    pin_states
        The state of each pinned cluster.
    bound
        The lower bound on ``log p(x)``, plus the log-density of the logarithms of any
        hyperparameters that have priors. Minus infinity for a start or a proposal.
    """

    counts: Counts
    tables: Float[np.ndarray, " state"]
    hyper: StickModel
    pin_states: Int[np.ndarray, " pin"]
    bound: float = -np.inf

    @property
    def log_weights(self) -> Float[np.ndarray, " state"]:
        """``E[log β]``."""
        return sticks.expected_log_weights(self.tables, self.hyper.concentration)


def expected_log_parameters(target: TruncatedModel, q: Factors) -> Parameters:
    """Return ``ζ E[log φ]`` and ``E[log π]``, under which ``q(z)`` is an ordinary posterior."""
    power, views = target.model.power, target.data.views
    prior, (words, transitions) = target.word_prior(q.hyper.smoothing), q.counts
    log_words = np.repeat(digamma(prior)[:, None], words.shape[1], axis=1)
    cells = np.flatnonzero(words > 0)
    log_words.put(cells, digamma(prior[cells // words.shape[1]] + power * words.take(cells)))
    totals = view_totals(views, prior)[:, None] + power * view_totals(views, words)
    log_words -= digamma(totals)[views]
    if isinstance(q.hyper, HierarchicalProcess):
        rows = q.hyper.row_pseudo_counts(stick_weights(q.log_weights), len(transitions))
        row_totals = q.hyper.row_pseudo_totals(len(transitions))
        log_rows = digamma(rows + transitions)
        log_rows -= digamma(row_totals + transitions.sum(axis=1))[:, None]
    else:
        log_rows = q.log_weights[None]
    return Parameters(power * log_words, log_rows, q.pin_states).bounded()


def iterate(target: TruncatedModel, q: Factors) -> Factors:
    """Update ``q(z)`` by forward-backward, then every global factor. The bound cannot fall."""
    parameters = expected_log_parameters(target, q)
    counts, log_normaliser = target.sharded.expected_counts(parameters)
    counts = Counts(*(np.where(part > NEGLIGIBLE, part, 0) for part in counts))
    entropy = (
        log_normaliser
        - np.vdot(counts.words, parameters.log_words)
        - np.vdot(counts.transitions, parameters.log_transitions)
    )
    smoothing, of_words = _update_smoothing(target, target.word_evidence(counts.words), q.hyper)
    q = q._replace(counts=counts, hyper=q.hyper.at(smoothing=smoothing))
    q, of_paths = _update_allocation(q)
    return q._replace(bound=float(entropy + of_words + of_paths))


def reorder(q: Factors, order: Int[np.ndarray, " state"]) -> Factors:
    """Put state ``order[k]`` on stick ``k``."""
    return q._replace(
        counts=q.counts.reordered(order),
        tables=q.tables[order],
        pin_states=np.argsort(order)[q.pin_states],
    )


def allocation_bound(q: Factors) -> float:
    """Return the bound's terms for ``z``, ``π`` and ``v``, but for the entropy of ``q(z)``."""
    hyper, log_weights = q.hyper, q.log_weights
    divergence = q.tables @ log_weights - sticks.log_evidence(q.tables, hyper.concentration)
    bound = log_path_prior(hyper, q.counts.transitions, log_weights) - divergence
    priors = (log_hyperprior(hyper, name) for name in hyper.inferred if name != "smoothing")
    return float(bound + sum(priors))


def _update_allocation(q: Factors) -> tuple[Factors, float]:
    """Take each fixed-point step that raises the bound. With fractional counts, one may not."""
    bound = allocation_bound(q)
    steps = [_tables_step, *(step for name, step in _STEPS.items() if name in q.hyper.inferred)]
    for step in steps:
        candidate = step(q)
        if (candidate_bound := allocation_bound(candidate)) > bound:
            q, bound = candidate, candidate_bound
    return q, bound


def _tables_step(q: Factors) -> Factors:
    if not isinstance(q.hyper, HierarchicalProcess):
        return q._replace(tables=q.counts.sizes)
    cells = Cells.of(q.counts.transitions)
    return q._replace(tables=q.hyper.expected_tables(cells, stick_weights(q.log_weights)))


def _concentration_step(q: Factors) -> Factors:
    shape, rate = q.hyper.inferred["concentration"]
    old, onwards = q.hyper.concentration, np.cumsum(q.tables[::-1])
    opened = np.sum(onwards[1:] / (old + onwards[1:]))
    new = (shape + opened) / (rate + digamma(old + onwards[-1]) - digamma(old + onwards[0]))
    return q._replace(hyper=q.hyper.at(concentration=float(new)))


def _transition_concentration_step(q: Factors) -> Factors:
    assert isinstance(q.hyper, HierarchicalProcess)
    shape, rate = q.hyper.inferred["transition_concentration"]
    totals = q.hyper.row_pseudo_totals(len(q.counts.transitions))
    slope = np.sum(digamma(totals + q.counts.transitions.sum(axis=1)) - digamma(totals))
    new = (shape + q.tables.sum()) / (rate + slope)
    return q._replace(hyper=q.hyper.at(transition_concentration=float(new)))


_STEPS = {
    "concentration": _concentration_step,
    "transition_concentration": _transition_concentration_step,
}


def _update_smoothing(
    target: TruncatedModel, evidence: Evidence, hyper: StickModel
) -> tuple[Float[np.ndarray, " view"], float]:
    """Take Minka's fixed-point step in each view where it helps. Return the words' terms too."""
    prior, views, old = hyper.smoothing_prior, target.data.views, hyper.smoothing
    bounds = target.log_likelihood(evidence, old) + log_hyperprior(hyper, "smoothing")
    if prior is None:
        return old, float(bounds.sum())
    pseudo_counts = target.word_prior(old)
    cells = pseudo_counts[evidence.words]
    tables = cells * (digamma(cells + evidence.counts) - digamma(pseudo_counts)[evidence.words])
    totals = view_totals(views, pseudo_counts)[:, None]
    slopes = (totals * (digamma(totals + evidence.totals) - digamma(totals))).sum(axis=1) / old
    new = (prior.shape + np.bincount(views[evidence.words], tables, len(old))) / (
        prior.rate + slopes
    )
    new_bounds = target.log_likelihood(evidence, new) + prior.log_density(new)
    return np.where(new_bounds > bounds, new, old), float(np.maximum(new_bounds, bounds).sum())
