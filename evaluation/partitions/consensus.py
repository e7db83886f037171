"""A search for the partition of least posterior expected variation of information.

Up to a constant, N times the loss of a partition is ``Σ_k f(n_k) − 2 mean_s Σ_kl f(n_skl)``,
where ``f(n) = n log n``, ``n_k`` is the size of cluster k, and ``n_skl`` its overlap with
cluster l of draw s. Every gain below is an exact change in that sum. The search moves
utterances, merges clusters, and splits them as some draw does: the last lets it combine chains
that each got a different part of the corpus right.
"""

import numpy as np
from jaxtyping import Bool, Float, Int, Real
from scipy import sparse

from dialact.evaluation.partitions.overlaps import Ensemble, Overlaps, best_of_groups
from dialact.models.information import n_log_n, pooling_entropy

_EFFORT = 1_000_000
"""With this many (utterance, draw) pairs the search makes one attempt; with fewer, more."""
_MAX_ATTEMPTS = 4
_SPLITS = 4
"""How many draws each attempt takes splits from."""
_DENSE_CLUSTERS = 128
_DENSE_CELLS = 2**20
"""Utterances are scored exactly against the largest clusters, as far as both limits allow."""
_MAJOR_SHARE = 1 / 8
"""For the other clusters, overlaps below this share of a draw's cluster are not looked at."""
_OFTEN_ALONE = 0.1
"""Only an utterance that is alone in this share of the draws may leave to be alone."""
_CLOSE_CALL = 0.5
"""An utterance that would lose more bits than this by moving is not scored again."""
_MOST_SACRIFICE = 0.05
"""A merge that loses more bits an utterance than this is not tried."""
_TOLERANCE = 5e-4
"""Moving utterances stops when a pass gains fewer bits an utterance than this."""


def least_expected_loss(ensemble: Ensemble, pinned: Bool[np.ndarray, " utterance"]) -> Overlaps:
    """Search from several draws, and keep the best partition found.

    Pinned utterances stay together, or apart, as they are in every draw.
    """
    attempts = int(np.clip(_EFFORT // ensemble.columns.size, 1, _MAX_ATTEMPTS))
    # Draws come chain by chain, so evenly spaced ones cover the chains.
    picks = _evenly_spaced(ensemble.num_draws, attempts * _SPLITS)
    starts = [Overlaps.of(ensemble, ensemble.draws[pick]) for pick in picks]
    starts.sort(key=lambda start: start.loss)
    everyone = np.ones_like(pinned)
    results = []
    for attempt, start in enumerate(starts[:attempts]):
        best = _descend(start, everyone, pinned)
        for draw in picks[attempt::attempts]:
            split, changed = _split_like(best, draw)
            if changed.any():
                best = min(best, _descend(split, changed, pinned), key=lambda found: found.loss)
        results.append(_descend(best, everyone, pinned))
    return _no_finer_than_draws(_grow_largest(min(results, key=lambda r: r.loss), pinned), pinned)


def _no_finer_than_draws(best: Overlaps, pinned: Bool[np.ndarray, " utterance"]) -> Overlaps:
    """Make the cheapest merges until some draw has as many clusters.

    Where chains divide a group differently, the least loss can lie in keeping all their divisions.
    """
    ensemble = best.ensemble
    finest = np.bincount(ensemble.draw_of[ensemble.sizes > 0]).max()
    while (excess := len(best.sizes) - finest) > 0:
        smaller, larger = _likeliest_partners(best)
        others = np.arange(1, len(best.sizes))
        smaller, larger = np.append(smaller, others), np.append(larger, 0 * others)
        gains = _merge_gains(best, smaller, larger, pinned)
        cheapest = np.argsort(-gains)[: min(-(-excess // 2), np.isfinite(gains).sum())]
        best = _merged(best, smaller[cheapest], larger[cheapest])
    return best


def _grow_largest(best: Overlaps, pinned: Bool[np.ndarray, " utterance"]) -> Overlaps:
    """Merge the largest cluster with another at a loss, for as long as the moves after repay it.

    A larger cluster draws in the utterances that are hard to place, which no merge's gain shows.
    """
    while len(best.sizes) > 1:
        others = np.arange(1, len(best.sizes))
        gains = _merge_gains(best, others, 0 * others, pinned)
        if gains.max() < -_MOST_SACRIFICE * len(pinned):
            break
        rows = np.flatnonzero(best.labels == others[gains.argmax()])
        trial = _descend(best.moved(rows, 0 * rows), np.ones_like(pinned), pinned)
        if trial.loss > best.loss - _TOLERANCE:
            break
        best = trial
    return best


def _evenly_spaced(size: int, count: int) -> Int[np.ndarray, " pick"]:
    return np.unique((np.arange(count) + 0.5) * size // count).astype(int)


def _descend(
    current: Overlaps,
    active: Bool[np.ndarray, " utterance"],
    pinned: Bool[np.ndarray, " utterance"],
) -> Overlaps:
    """Move the active utterances and merge clusters, for as long as the loss falls."""
    rows = np.flatnonzero(active & ~pinned)
    while True:
        current, rows = _reassign(current, rows)
        num_clusters = len(current.sizes)
        while (merged := _merge(current, pinned)) is not current:
            current = merged
        if len(current.sizes) == num_clusters:
            return current


def _reassign(
    current: Overlaps, rows: Int[np.ndarray, " row"]
) -> tuple[Overlaps, Int[np.ndarray, " close"]]:
    """Move utterances to their best clusters, many at once, and return the close calls too."""
    while len(rows):
        targets, gains = _best_moves(current, rows)
        movers = np.argsort(-gains)[: np.count_nonzero(gains > 1e-4)]
        before = current
        # Moves that each gain may lose together, as when two clusters swap their members.
        while len(movers) and current is before:
            trial = before.moved(rows[movers], targets[movers])
            current = trial if trial.loss < before.loss else before
            movers = movers[: len(movers) // 2]
        rows = rows[gains > -_CLOSE_CALL]
        if before.loss - current.loss < _TOLERANCE:
            break
    return current, rows


def _increment(counts: Real[np.ndarray, " *shape"]) -> Float[np.ndarray, " *shape"]:
    """Return f(n + 1) − f(n)."""
    return np.asarray(n_log_n(counts + 1) - n_log_n(counts), np.float32)


def _best_moves(
    current: Overlaps, rows: Int[np.ndarray, " row"]
) -> tuple[Int[np.ndarray, " row"], Float[np.ndarray, " row"]]:
    """Find each utterance's best other cluster, and the gain if it alone went there."""
    ensemble, table = current.ensemble, current.table
    pull = table.copy()
    pull.data = _increment(table.data) * (2 / ensemble.num_draws)
    cost = _increment(current.sizes)
    num_dense = int(np.clip(_DENSE_CELLS // table.shape[1], 1, _DENSE_CLUSTERS))
    large = pull[:num_dense].toarray(order="F").T
    pull.data *= _is_major(current) & (current.cell_clusters >= num_dense)
    pull.eliminate_zeros()
    small = pull.T.tocsr()

    targets, scores = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    for part, members in ensemble.blocks(rows):
        own = current.labels[rows[part]]
        joining = members @ large - cost[:num_dense]
        joining[own[:, None] == np.arange(large.shape[1])] = -np.inf
        targets[part], scores[part] = joining.argmax(axis=1), joining.max(axis=1)
        if small.nnz:
            rest = (members @ small).tocoo()
            joining = np.where(rest.col == own[rest.row], -np.inf, rest.data - cost[rest.col])
            target, score = best_of_groups(rest.row, rest.col, joining, len(own))
            targets[part] = np.where(score > scores[part], target, targets[part])
            scores[part] = np.maximum(score, scores[part])
    # Being alone scores 0. That flatters whoever is merely hard to place, so draws must back it.
    alone = (scores < 0) & (ensemble.share_alone[rows] >= _OFTEN_ALONE)
    targets[alone], scores[alone] = len(cost) + np.arange(alone.sum()), 0
    return targets, scores - _staying(current, rows)


def _staying(current: Overlaps, rows: Int[np.ndarray, " row"]) -> Float[np.ndarray, " row"]:
    """Return what each utterance would gain by rejoining its own cluster, were it alone."""
    ensemble, table, labels = current.ensemble, current.table, current.labels[rows]
    pull = _increment(table.data - 1) * (2 / ensemble.num_draws)
    order = np.argsort(labels, kind="stable")
    clusters, firsts = np.unique(labels[order], return_index=True)
    scores = -_increment(current.sizes - 1)[labels]
    # One buffer serves all clusters: a cluster's members read only the cells just written.
    row = np.empty(table.shape[1], np.float32)
    for cluster, members in zip(clusters, np.split(order, firsts[1:]), strict=True):
        cells = slice(table.indptr[cluster], table.indptr[cluster + 1])
        row[table.indices[cells]] = pull[cells]
        scores[members] += row.take(ensemble.columns[rows[members]]).sum(axis=1)
    return np.asarray(scores)


def _is_major(current: Overlaps) -> Bool[np.ndarray, " cell"]:
    table = current.table
    return np.asarray(table.data >= _MAJOR_SHARE * current.ensemble.sizes[table.indices])


def _merge(current: Overlaps, pinned: Bool[np.ndarray, " utterance"]) -> Overlaps:
    """Merge pairs of clusters that gain by it. No cluster is in two pairs, so the gains add."""
    smaller, larger = _likeliest_partners(current)
    gains = _merge_gains(current, smaller, larger, pinned)
    gaining = np.argsort(-gains)[: np.count_nonzero(gains > 1e-6)]
    return _merged(current, smaller[gaining], larger[gaining])


def _merged(
    current: Overlaps, smaller: Int[np.ndarray, " pair"], larger: Int[np.ndarray, " pair"]
) -> Overlaps:
    """Merge each pair in turn, unless one of its clusters is in an earlier pair."""
    target = np.arange(len(current.sizes), dtype=np.int32)
    taken = np.zeros(len(target), bool)
    for source, destination in zip(smaller, larger, strict=True):
        if not taken[source] and not taken[destination]:
            target[source] = destination
            taken[[source, destination]] = True
    rows = np.flatnonzero(target[current.labels] != current.labels)
    return current.moved(rows, target[current.labels[rows]]) if len(rows) else current


def _likeliest_partners(
    current: Overlaps,
) -> tuple[Int[np.ndarray, " pair"], Int[np.ndarray, " pair"]]:
    """Pair each cluster with the larger one that the draws most often put its members with."""
    major = current.table.copy()
    major.data = _is_major(current).astype(np.float32)
    major.eliminate_zeros()
    together = sparse.tril(current.table @ major.T, -1, format="coo")
    partners, _ = best_of_groups(together.row, together.col, together.data, len(current.sizes))
    smaller = np.flatnonzero(partners >= 0)
    return smaller, partners[smaller]


def _merge_gains(
    current: Overlaps,
    smaller: Int[np.ndarray, " pair"],
    larger: Int[np.ndarray, " pair"],
    pinned: Bool[np.ndarray, " utterance"],
) -> Float[np.ndarray, " pair"]:
    """Return the gain from merging each pair of clusters, or -inf if both hold a pin."""
    cells = current.table[smaller].tocoo()
    shared = np.bincount(
        cells.row, pooling_entropy(cells.data, current.lookup(larger[cells.row], cells.col))
    )
    sizes = current.sizes
    gains = 2 * shared / current.ensemble.num_draws - pooling_entropy(sizes[smaller], sizes[larger])
    has_pin = np.bincount(current.labels[pinned], minlength=len(sizes)) > 0
    return np.asarray(np.where(has_pin[smaller] & has_pin[larger], -np.inf, gains))


def _split_like(current: Overlaps, draw: int) -> tuple[Overlaps, Bool[np.ndarray, " utterance"]]:
    """Split each cluster that holds most of two or more clusters of a draw, as the draw does.

    Also returns the utterances whose cluster was split.
    """
    ensemble = current.ensemble
    match, overlap = current.matches()
    columns = np.flatnonzero((ensemble.draw_of == draw) & (overlap > 0))
    columns = columns[np.argsort(-overlap[columns], kind="stable")]
    leaving = np.delete(columns, np.unique(match[columns], return_index=True)[1])
    target = np.full(len(match), -1, np.int32)
    target[leaving] = len(current.sizes) + np.arange(len(leaving))
    own = ensemble.columns[:, draw]
    rows = np.flatnonzero((target[own] >= 0) & (match[own] == current.labels))
    changed = np.isin(current.labels, match[leaving])
    return (current.moved(rows, target[own[rows]]) if len(rows) else current), changed
