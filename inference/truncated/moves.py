"""Merges and splits that may lift coordinate ascent out of a local optimum.

The gains here only rank proposals. The bound itself decides, after new passes over the data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real
from scipy.special import entr, gammaln

from dialact.inference.hmm.parameters import Counts, word_probabilities
from dialact.inference.truncated.bisection import bisect
from dialact.inference.truncated.mean_field import Factors
from dialact.inference.truncated.target import TINY, StickModel, TruncatedModel
from dialact.models.counts import view_totals
from dialact.models.gamma import log_rising
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import START, as_rows, by_context

EMPTY = 0.01
"""A state with fewer expected utterances is free to be used by a split."""

NUM_PARTNERS = 3
"""How many states, of those that explain its words best, each state might merge with."""


class Move(NamedTuple):
    """Hand a share of the `source` state to the `destination`: all of it, in a merge."""

    source: int
    destination: int
    share: float
    word_shares: Float[np.ndarray, " word"] | float


def apply_moves(q: Factors, moves: Sequence[Move]) -> Factors:
    """Return the factors after moves that have no state in common."""
    size = len(q.tables)
    transfer, words = np.eye(size), q.counts.words.copy()
    for source, destination, share, word_shares in moves:
        transfer[source, [source, destination]] = 1 - share, share
        words[:, destination] += word_shares * words[:, source]
        words[:, source] *= 1 - word_shares
    entering = q.counts.transitions @ transfer
    transitions = as_rows(entering[START], transfer.T @ by_context(entering))
    return Factors(Counts(words, transitions), q.tables @ transfer, q.hyper, q.pin_states)


def merge_gains(
    target: TruncatedModel,
    counts: Counts,
    weights: Float[np.ndarray, " state"],
    hyper: StickModel,
    pairs: Int[np.ndarray, "2 pair"],
) -> Float[np.ndarray, " pair"]:
    """Estimate the rise in ``log p(x, z)`` from merging each pair, given the global weights."""
    model, views = target.model, target.data.views
    prior, words = target.word_prior(hyper.smoothing), model.power * counts.words
    gains = _pooling(prior[:, None], words, pairs)
    gains -= _pooling(view_totals(views, prior)[:, None], view_totals(views, words), pairs)
    gains -= np.log(hyper.concentration)
    first, second = pairs
    if not isinstance(hyper, HierarchicalProcess):
        sizes = np.maximum(counts.sizes, 1)[pairs]
        return np.asarray(gains + gammaln(sizes.sum(axis=0)) - gammaln(sizes).sum(axis=0))
    shared = np.maximum(hyper.franchise.pseudo_count(weights), TINY)
    entering = counts.transitions
    gains += log_rising(shared[pairs].sum(axis=0), entering[:, first] + entering[:, second]).sum(0)
    gains -= log_rising(shared, entering).sum(axis=0)[pairs].sum(axis=0)
    for leaving in by_context(entering):
        gains += _pooling(shared[:, None], leaving.T, pairs)
        gains -= _pooling(np.array([[shared.sum()]]), leaving.sum(axis=1)[None], pairs)
    return np.asarray(gains)


def _pooling(
    prior: Real[np.ndarray, "cell 1"],
    counts: Real[np.ndarray, "cell state"],
    pairs: Int[np.ndarray, "2 pair"],
) -> Float[np.ndarray, " pair"]:
    """Return how ``Σ log (prior)_count`` changes when two columns are added together."""
    used = counts > 0
    # A cell that only one of them uses is the same before and after.
    cells, shared = np.nonzero(used[:, pairs[0]] & used[:, pairs[1]])
    start, (first, second) = prior[cells, 0], counts[cells, pairs[:, shared]]
    changes = log_rising(start + first, second) - log_rising(start, second)
    return np.bincount(shared, changes, pairs.shape[1]).astype(float)


def propose_merges(
    target: TruncatedModel, q: Factors, marginals: Float[np.ndarray, "utterance state"]
) -> list[Move]:
    """Return promising merges of separate pairs, best first. A pinned state is never the source."""
    words, used = q.counts.words, np.flatnonzero(q.counts.sizes > EMPTY)
    prior = target.word_prior(q.hyper.smoothing)[:, None]
    mean = word_probabilities(target.data.views, target.model.power * words[:, used] + prior)
    fits = words[:, used].T @ np.log(mean) + np.log(q.counts.sizes[used])
    np.fill_diagonal(fits, -np.inf)
    partners = used[np.argsort(-fits, axis=1)[:, : min(NUM_PARTNERS, len(used) - 1)]]
    pairs = np.stack([np.repeat(used, partners.shape[1]), partners.ravel()])
    pairs = pairs[:, ~np.isin(pairs[0], q.pin_states)]
    gains = merge_gains(target, q.counts, np.exp(q.log_weights), q.hyper, pairs)

    by_state = np.ascontiguousarray(marginals.T)
    for index in np.flatnonzero(gains > 0):
        first, second = by_state[pairs[:, index]]
        both = (first > EMPTY) & (second > EMPTY)
        first, second = first[both], second[both]
        # Later iterations win back some of the entropy that a merge loses.
        gains[index] -= 0.5 * np.sum(entr(first) + entr(second) - entr(first + second))

    moves, taken = [], set[int]()
    for source, destination in pairs.T[np.argsort(-gains)[: np.sum(gains > 0)]].tolist():
        if taken.isdisjoint((source, destination)):
            taken |= {source, destination}
            moves.append(Move(source, destination, 1.0, 1.0))
    return moves


def propose_splits(
    rng: np.random.Generator,
    target: TruncatedModel,
    q: Factors,
    marginals: Float[np.ndarray, "utterance state"],
) -> list[Move]:
    """Return promising splits into states that are free, best first."""
    free = np.flatnonzero(q.counts.sizes <= EMPTY)
    if len(free) == 0:
        return []
    used, labels = np.unique(marginals.argmax(axis=1), return_inverse=True)
    prior = target.word_prior(q.hyper.smoothing)
    leaving = bisect(rng, target, labels, prior)
    halves = Counts.of(target.model, target.data, labels + len(used) * leaving, 2 * len(used))
    pairs = np.arange(2 * len(used)).reshape(2, -1)
    sizes = halves.sizes[pairs]
    shares = sizes / sizes.sum(axis=0)
    weights = np.ravel(np.exp(q.log_weights[used]) * shares)
    gains = -merge_gains(target, halves, weights, q.hyper, pairs)
    gains[sizes.min(axis=0) == 0] = -np.inf

    moves = []
    for index, destination in zip(np.argsort(-gains)[: np.sum(gains > 0)], free, strict=False):
        staying, going = halves.words[:, pairs[:, index]].T + shares[:, index, None] * prior
        moves.append(
            Move(used[index], int(destination), shares[1, index], going / (staying + going))
        )
    return moves
