"""One step of coordinate ascent on the evidence lower bound of a truncated model.

``q(z) q(φ) q(π) q(v)`` has a whole Markov chain ``q(z)`` for each dialogue, Dirichlets for the
words and rows, and Betas for the sticks. ``p(z | β)`` is convex in ``log β``, so Jensen's
inequality lets ``exp E[log β]`` stand for ``β`` in the rows' prior, and the bound is a true one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import digamma

from dialact.inference.hmm.parameters import Counts, Parameters
from dialact.inference.hyperparameters import Hyperparameters
from dialact.inference.truncated import sticks
from dialact.inference.truncated.target import TruncatedModel, log_hyperprior
from dialact.models.counts import view_totals
from dialact.models.emission import Evidence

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
        Point estimates of the hyperparameters.
    pin_states
        The state of each pinned cluster.
    bound
        The lower bound on ``log p(x)``, plus the log-density of the logarithms of any
        hyperparameters that have priors. Minus infinity for a start or a proposal.
    """

    counts: Counts
    tables: Float[np.ndarray, " state"]
    hyper: Hyperparameters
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
    if target.model.sequential:
        rows, row_totals = target.row_prior(q.log_weights, q.hyper)
        log_rows = digamma(rows + transitions)
        log_rows -= digamma(row_totals + transitions.sum(axis=1))[:, None]
    else:
        log_rows = q.log_weights[None]
    return Parameters(power * log_words, log_rows, q.pin_states).bounded()


def iterate(target: TruncatedModel, q: Factors) -> Factors:
    """Update ``q(z)`` by forward-backward, then every global factor. The bound cannot fall."""
    parameters = expected_log_parameters(target, q)
    counts, log_normaliser = target.passes.expected_counts(parameters)
    counts = Counts(*(np.where(part > NEGLIGIBLE, part, 0) for part in counts))
    entropy = (
        log_normaliser
        - np.vdot(counts.words, parameters.log_words)
        - np.vdot(counts.transitions, parameters.log_transitions)
    )
    smoothing, of_words = _update_smoothing(target, target.word_evidence(counts.words), q.hyper)
    q = q._replace(counts=counts, hyper=q.hyper._replace(smoothing=smoothing))
    q, of_paths = _update_allocation(target, q)
    return q._replace(bound=float(entropy + of_words + of_paths))


def reorder(q: Factors, order: Int[np.ndarray, " state"]) -> Factors:
    """Put state ``order[k]`` on stick ``k``."""
    return q._replace(
        counts=q.counts.reordered(order),
        tables=q.tables[order],
        pin_states=np.argsort(order)[q.pin_states],
    )


def allocation_bound(target: TruncatedModel, q: Factors) -> float:
    """Return the bound's terms for ``z``, ``π`` and ``v``, but for the entropy of ``q(z)``."""
    model, hyper, log_weights = target.model, q.hyper, q.log_weights
    divergence = q.tables @ log_weights - sticks.log_evidence(q.tables, hyper.concentration)
    bound = target.log_path_prior(q.counts.transitions, log_weights, hyper) - divergence
    bound += log_hyperprior(model.concentration_prior, hyper.concentration)
    if model.sequential:
        bound += log_hyperprior(
            model.transition_concentration_prior, hyper.transition_concentration
        )
    return float(bound)


def _update_allocation(target: TruncatedModel, q: Factors) -> tuple[Factors, float]:
    """Take each fixed-point step that raises the bound. With fractional counts, one may not."""
    bound = allocation_bound(target, q)
    steps: list[Callable[[TruncatedModel, Factors], Factors]] = [_tables_step]
    if target.model.concentration_prior:
        steps.append(_concentration_step)
    if target.model.sequential and target.model.transition_concentration_prior:
        steps.append(_transition_concentration_step)
    for step in steps:
        candidate = step(target, q)
        if (candidate_bound := allocation_bound(target, candidate)) > bound:
            q, bound = candidate, candidate_bound
    return q, bound


def _tables_step(target: TruncatedModel, q: Factors) -> Factors:
    """Set ``m_k = Σ_j αβ_k (ψ(αβ_k + κδ + n_jk) - ψ(αβ_k + κδ))``."""
    if not target.model.sequential:
        return q._replace(tables=q.counts.sizes)
    prior, _ = target.row_prior(q.log_weights, q.hyper)
    slopes = digamma(prior + q.counts.transitions) - digamma(prior)
    return q._replace(tables=prior[0] * slopes.sum(axis=0))


def _concentration_step(target: TruncatedModel, q: Factors) -> Factors:
    shape, rate = target.model.concentration_prior or (0, 0)
    old, onwards = q.hyper.concentration, np.cumsum(q.tables[::-1])
    opened = np.sum(onwards[1:] / (old + onwards[1:]))
    new = (shape + opened) / (rate + digamma(old + onwards[-1]) - digamma(old + onwards[0]))
    return q._replace(hyper=q.hyper._replace(concentration=float(new)))


def _transition_concentration_step(target: TruncatedModel, q: Factors) -> Factors:
    shape, rate = target.model.transition_concentration_prior or (0, 0)
    _, totals = target.row_prior(q.log_weights, q.hyper)
    slope = np.sum(digamma(totals + q.counts.transitions.sum(axis=1)) - digamma(totals))
    new = (shape + q.tables.sum()) / (rate + slope)
    return q._replace(hyper=q.hyper._replace(transition_concentration=float(new)))


def _update_smoothing(
    target: TruncatedModel, evidence: Evidence, hyper: Hyperparameters
) -> tuple[Float[np.ndarray, " view"], float]:
    """Take Minka's fixed-point step in each view where it helps. Return the words' terms too."""
    prior, views, old = target.model.smoothing_prior, target.data.views, hyper.smoothing
    bounds = target.log_likelihood(evidence, old) + log_hyperprior(prior, old)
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
    new_bounds = target.log_likelihood(evidence, new) + log_hyperprior(prior, new)
    return np.where(new_bounds > bounds, new, old), float(np.maximum(new_bounds, bounds).sum())
