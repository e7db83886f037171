"""Metropolis-Hastings moves that split, merge or redivide whole clusters.

A division of the members is weighed against their being one cluster, as

    r = p(division) / (p(merged) q(division)).

A move is accepted by r(proposed) / r(present), where one cluster has r = 1. There are two kinds of
q, and either weighs the present division by being forced to end in it.

- Sequential allocation (Dahl, 2003) is quick, and merges clusters that are nearly copies. But it
  never mends its early mistakes, so it seldom finds a true division of a large cluster.
- Restricted Gibbs scans from such an allocation do, and the last scan is then the proposal
  (Jain and Neal, 2004). A few scans find a sharp division, and it takes many to find a faint one.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Int

from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.moves.allocation import allocate
from dialact.inference.collapsed.moves.proposal import (
    MERGE,
    SPLIT,
    Chances,
    Members,
    Pick,
    Proposal,
    log_choice_ratio,
    pick,
    propose,
)
from dialact.inference.collapsed.moves.restricted import refine
from dialact.inference.collapsed.moves.shares import settle_shares
from dialact.inference.collapsed.partition import Index, Partition, locate, move, one_hot
from dialact.inference.collapsed.sweep import LEAST_WEIGHT, Prior
from dialact.inference.xla import at, repeat, repeat_while, routine
from dialact.models.seating import Scalar

_BOUND, _PRESENT, _PROPOSED, _DONE = range(4)
"""The stages of a move. The first takes q as 1, which quickly rules out most scanned merges."""

Sides = Int[Array, " utterance"]


class _Weighing(NamedTuple):
    """A move between two of its stages."""

    stage: Index
    partition: Partition
    sides: Sides
    log_ratio: Scalar
    shares: tuple[Scalar, Scalar]


class _Progress(NamedTuple):
    partition: Partition
    done: Index
    members: Members
    sides: Sides
    tally: Int[Array, " 6"]


def _seat(
    partition: Partition,
    layout: Layout,
    proposal: Proposal,
    size: Index,
    side_of: Callable[[Index], Index],
) -> Partition:
    """Move the first `size` members to the slots of their sides."""
    first, second = proposal.slots

    def seat(n: Index, partition: Partition) -> Partition:
        i, new = at(proposal.members, n, 0), jnp.where(side_of(n) > 0, second, first)
        where, old = locate(layout, partition.labels, i)
        # A loop of no or one step, since XLA copies the operands of a conditional.
        steps = jnp.int32(new != old)
        return repeat(0, steps, lambda _, held: move(held, layout, i, where, old, new), partition)

    return repeat(0, size, seat, partition)


def _with_weights(
    partition: Partition, proposal: Proposal, weights: tuple[Scalar, Scalar]
) -> Partition:
    result = partition.weights
    for slot, weight in zip(proposal.slots, weights, strict=True):
        result = jnp.where((proposal.size > 0) & (one_hot(slot, result.size) > 0), weight, result)
    return partition._replace(weights=result)


def _weigh(
    move: _Weighing,
    layout: Layout,
    prior: Prior,
    proposal: Proposal,
    chances: Chances,
) -> _Weighing:
    """Run one stage, which leaves the members in the division that it weighed."""
    stage, partition = move.stage, move.partition
    is_present, key = stage != _PROPOSED, chances.key + stage.astype(jnp.uint32)
    scans = chances.scans > 0
    replays = jnp.where(scans, stage == _BOUND, is_present)
    launch = allocate(partition, layout, prior, proposal, move.sides, key, replays, ~scans)
    size = ~replays * proposal.size
    partition = _seat(partition, layout, proposal, size, lambda n: at(launch.sides, n))
    scanned = proposal._replace(size=scans * size)
    partition, log_r = refine(partition, layout, prior, scanned, key, chances.scans, is_present)

    @routine
    def other_factors(partition: Partition) -> tuple[tuple[Scalar, Scalar], Scalar]:
        shares, gain = move.shares, jnp.float32(0)
        if partition.transitions is not None:
            arguments = proposal.slots, proposal.weights, chances.noise, is_present
            shares, gain = settle_shares(partition, prior.seating, *arguments)
        merged = partition.num_clusters - (chances.kind != SPLIT)
        gain += jnp.log(prior.seating.split_ratio(merged, shares))
        return shares, gain + log_choice_ratio(partition, layout, prior, proposal)

    shares, gain = other_factors(partition)
    log_r += launch.log_ratio + gain
    log_ratio = jnp.where(is_present, -log_r, move.log_ratio + log_r)
    is_settled = (stage == _PRESENT) | (log_ratio < chances.log_uniform)
    stage = jnp.where((chances.kind == MERGE) & is_settled, _DONE, stage + 1)
    return _Weighing(stage, partition, launch.sides, log_ratio, shares)


def _attempt(
    progress: _Progress,
    layout: Layout,
    prior: Prior,
    picked: Pick,
    chances: Chances,
) -> _Progress:
    """Weigh a proposal, and leave its members divided as the outcome demands."""
    proposal = propose(progress.partition, layout, picked, chances, progress.members)
    splits, merges = chances.kind == SPLIT, chances.kind == MERGE
    possible, whole, half = proposal.size > 0, jnp.add(*proposal.weights), jnp.float32(0.5)
    partition = _with_weights(progress.partition, proposal, (whole / 2, whole / 2))
    stage = jnp.where(splits, _PROPOSED, jnp.where(merges & (chances.scans > 0), _BOUND, _PRESENT))
    stage = jnp.where(possible, stage, _DONE).astype(jnp.int32)
    _, partition, sides, log_ratio, shares = repeat_while(
        lambda move: move.stage != _DONE,
        lambda move: _weigh(move, layout, prior, proposal, chances),
        _Weighing(stage, partition, progress.sides, jnp.float32(0), (half, half)),
    )

    accepted: Bool[Array, ""] = possible & (log_ratio >= chances.log_uniform)
    # An accepted merge joins the sides. A rejected split or redivision gets its old ones back.
    size = jnp.where(accepted == merges, proposal.size, 0)
    partition = _seat(
        partition, layout, proposal, size, lambda n: ~merges * at(proposal.members, n, 1)
    )
    first, second = (jnp.maximum(whole * share, LEAST_WEIGHT) for share in shares)
    first = jnp.where(accepted, jnp.where(merges, whole, first), proposal.weights[0])
    second = jnp.where(accepted, ~merges * second, proposal.weights[1])
    partition = _with_weights(partition, proposal, (first, second))
    num_clusters = partition.num_clusters + (accepted & splits) - (accepted & merges)
    kind = jnp.arange(6, dtype=jnp.int32) - chances.kind
    tally = progress.tally + ((kind == 0) & possible | (kind == 3) & accepted)
    partition = partition._replace(num_clusters=num_clusters)
    return _Progress(partition, picked.number + 1, proposal.members, sides, tally)


def split_and_merge(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    chances: Chances,
    first: Index,
    stop: Index,
) -> tuple[Partition, Index, Int[Array, " 6"]]:
    """Make the proposals numbered from `first` to `stop`.

    Returns
    -------
    partition
        The new state.
    proposal
        The next one to make, which falls short of `stop` if the last free slot was taken.
    tally
        How many of each kind were attempted, and then how many were accepted.
    """
    zero = jnp.int32(0)

    def attempt_next(progress: _Progress) -> _Progress:
        picked = repeat_while(
            lambda picked: ~picked.attempted & (picked.number + 1 < stop),
            lambda picked: pick(
                progress.partition, layout, prior, chances.of(picked.number + 1), picked.number + 1
            ),
            Pick(progress.done - 1, zero, (zero, zero), jnp.bool_(False)),
        )
        return _attempt(progress, layout, prior, picked, chances.of(picked.number))

    size = len(partition.labels)
    members, sides, tally = (jnp.zeros(shape, jnp.int32) for shape in ((size, 2), size, 6))
    end = repeat_while(
        lambda progress: (progress.done < stop) & progress.partition.has_room,
        attempt_next,
        _Progress(partition, first, members, sides, tally),
    )
    return end.partition, end.done, end.tally
