"""Metropolis-Hastings moves that create or remove a whole cluster.

A proposal starts from a random utterance. Half of the time it tries to split that utterance's
cluster. Otherwise it tries to merge it with another that suits the utterance's words.
"""

import math
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.moves.allocation import COLUMNS, Allocation, Proposal, allocate
from dialact.inference.collapsed.partition import Index, Partition, move, one_hot, place
from dialact.inference.collapsed.sweep import LEAST_WEIGHT, Prior, likelihood_weights, log_emission
from dialact.inference.xla import (
    at,
    draw,
    put,
    repeat,
    repeat_while,
    routine,
    sequential_jit,
    total,
)
from dialact.models.seating import Scalar, Slots

_ANCHOR, _KIND, _PARTNER, _ATTEMPT, _SECOND_ANCHOR, _SHARE, _ACCEPT = range(7)
NUM_UNIFORMS = 7
NUM_PROPOSALS = 64

_MEMBERS, _MEMBERS_PER_UTTERANCE = 1024, 0.05
"""What the proposals of one sweep may cost, in members allocated: the sum of the two."""

_NEVER = -1e30


def budget(num_utterances: int) -> np.float32:
    """Return how many members one proposal may cost, on average."""
    return np.float32((_MEMBERS + _MEMBERS_PER_UTTERANCE * num_utterances) / NUM_PROPOSALS)


class _Progress(NamedTuple):
    partition: Partition
    done: Index
    cursor: Index
    members: Int[Array, " utterance"]
    sides: Int[Array, " utterance"]
    tally: Int[Array, " 4"]


class _Pick(NamedTuple):
    """A first anchor, the slots that it chose, and its log weight in the clusters but its own."""

    number: Index
    anchor: Index
    splits: Bool[Array, ""]
    slots: tuple[Index, Index]
    size: Index
    affinities: Slots
    attempted: Bool[Array, ""]


def _below(uniform: Scalar, bound: Array) -> Index:
    return jnp.minimum(jnp.int32(uniform * bound), jnp.int32(bound) - 1)


def _pick(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    uniforms: Array,
    number: Index,
    budget: Scalar,
) -> _Pick:
    """Choose what to propose. A partner is drawn half by affinity and half uniformly."""
    chances = at(uniforms, number)
    anchor = _below(chances[_ANCHOR], layout.num_utterances)
    first, splits = at(partition.labels, anchor), chances[_KIND] < 0.5
    own = one_hot(first, partition.capacity)
    others = (partition.sizes > 0) & (own == 0)
    emission = log_emission(partition.words, own, layout, anchor, prior)
    affinities = jnp.where(others, emission, _NEVER)
    partners = jnp.where(chances[_KIND] < 0.75, likelihood_weights(affinities), others)
    second = draw(jnp.where(splits, partition.sizes == 0, partners), chances[_PARTNER])
    size = at(partition.sizes, first) + at(partition.sizes, second)
    possible = jnp.where(splits, size > 1, partition.num_clusters > 1)
    # A proposal costs as much as it has members, so large ones are thinned out. A move and its
    # reverse have the same members, which leaves their ratio alone.
    attempted = possible & (chances[_ATTEMPT] * size < budget)
    return _Pick(number, anchor, splits, (first, second), jnp.int32(size), affinities, attempted)


def _propose(progress: _Progress, layout: Layout, pick: _Pick, chances: Array) -> Proposal:
    """List the members, and draw the second anchor and the sides' global weights."""
    partition, (first, second) = progress.partition, pick.slots

    def collect(i: Index, found: tuple[Array, Index]) -> tuple[Array, Index]:
        label = at(partition.labels, i)
        return put(found[0], (found[1],), i), found[1] + ((label == first) | (label == second))

    stop = jnp.where(pick.attempted, layout.num_utterances, 0)
    members, size = repeat(0, stop, collect, (progress.members, jnp.int32(0)))

    source = jnp.where(pick.splits, first, second)
    rank = _below(chances[_SECOND_ANCHOR], at(partition.sizes, source) - pick.splits)

    def count_down(n: Index, search: tuple[Index, Index]) -> tuple[Index, Index]:
        i, (left, found) = at(members, n), search
        candidate = (at(partition.labels, i) == source) & (i != pick.anchor)
        return left - candidate, jnp.where(candidate & (left == 0), i, found)

    _, second_anchor = repeat(0, size, count_down, (rank, pick.anchor))

    present = jnp.stack([at(partition.weights, first), at(partition.weights, second)])
    angle = math.pi / 2 * chances[_SHARE]
    drawn = present[0] * jnp.stack([jnp.sin(angle), jnp.cos(angle)]) ** 2
    halves = jnp.maximum(jnp.where(pick.splits, drawn, present), LEAST_WEIGHT)
    weights = jnp.concatenate([halves, jnp.full(2, present[0] + present[1])])
    return Proposal(pick.splits, pick.slots, members, size, (pick.anchor, second_anchor), weights)


def _log_split_ratio(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    pick: _Pick,
    proposal: Proposal,
    allocation: Allocation,
) -> Scalar:
    """Return the log acceptance ratio of the split. That of the merge is its negative."""
    merged = partition.num_clusters + pick.splits - 1
    first, second, both, _ = proposal.weights
    extra_cluster = prior.seating.split_ratio(merged, (first / both, second / both))
    if partition.transitions is not None:
        # The first share was drawn from Beta(1/2, 1/2).
        extra_cluster *= math.pi * jnp.sqrt(first * second) / both

    no_own = jnp.zeros(COLUMNS, jnp.float32)
    affinity = log_emission(allocation.words, no_own, layout, pick.anchor, prior)[1]
    rivals = jnp.where(one_hot(pick.slots[1], partition.capacity), _NEVER, pick.affinities)
    by_affinity = 1 / (1 + total(jnp.exp(rivals - affinity)))
    partner = (by_affinity + 1 / merged) / 2
    anchors = (proposal.size - 1) / allocation.sizes[1]
    return allocation.log_ratio + jnp.log(extra_cluster * partner * anchors)


def _apply(
    partition: Partition, layout: Layout, proposal: Proposal, sides: Array, accepted: Array
) -> Partition:
    """Move side 1 out to its own slot, or in with side 0."""
    first, second = proposal.slots
    new = jnp.where(proposal.splits, second, first)

    def move_next(state: tuple[Index, Partition]) -> tuple[Index, Partition]:
        n, partition = state
        i = at(proposal.members, n)
        where, old = routine(lambda labels: (place(layout, labels, i), at(labels, i)))(
            partition.labels
        )
        return n + 1, move(partition, layout, i, where, old, jnp.where(at(sides, n), new, old))

    stop = jnp.where(accepted, proposal.size, 0)
    _, partition = repeat_while(lambda state: state[0] < stop, move_next, (jnp.int32(0), partition))
    halves = proposal.weights[0], proposal.weights[1]
    weights = partition.weights
    wholes = proposal.weights[2], jnp.zeros_like(proposal.weights[2])
    for slot, half, merged in zip(proposal.slots, halves, wholes, strict=True):
        changed = accepted & (one_hot(slot, weights.size) > 0)
        weights = jnp.where(changed, jnp.where(proposal.splits, half, merged), weights)
    change = accepted * jnp.where(proposal.splits, 1, -1)
    return partition._replace(weights=weights, num_clusters=partition.num_clusters + change)


@partial(sequential_jit, donate_argnames=("partition",))
def split_and_merge(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    uniforms: Float[Array, "proposal NUM_UNIFORMS"],
    side_uniforms: Float[Array, " 2*utterance"],
    first: Index,
    stop: Index,
    budget: Scalar,
) -> tuple[Partition, Int[Array, " 5"]]:
    """Make the proposals numbered from `first` to `stop`, each costing about `budget` members.

    Returns
    -------
    partition
        The new state.
    report
        The next proposal to make, then the merges and splits that were attempted, and then those
        that were accepted. The first falls short of `stop` if the last free slot was taken, or
        if more than the first N of the 2 N `side_uniforms` are used up.
    """

    def attempt(progress: _Progress) -> _Progress:
        partition, zero, no = progress.partition, jnp.int32(0), jnp.bool_(False)
        pick = repeat_while(
            lambda pick: ~pick.attempted & (pick.number + 1 < stop),
            lambda pick: _pick(partition, layout, prior, uniforms, pick.number + 1, budget),
            _Pick(progress.done - 1, zero, no, (zero, zero), zero, 0 * partition.sizes, no),
        )
        chances = at(uniforms, pick.number)
        proposal = routine(_propose)(progress, layout, pick, chances)
        allocation = allocate(
            partition, layout, prior, proposal, progress.sides, side_uniforms, progress.cursor
        )
        log_ratio = routine(_log_split_ratio)(partition, layout, prior, pick, proposal, allocation)
        passes = jnp.log(chances[_ACCEPT]) < jnp.where(pick.splits, log_ratio, -log_ratio)
        accepted = pick.attempted & allocation.possible & passes
        partition = _apply(partition, layout, proposal, allocation.sides, accepted)
        cursor = progress.cursor + pick.splits * proposal.size
        kind = jnp.arange(4, dtype=jnp.int32) - pick.splits
        tally = progress.tally + ((kind == 0) & pick.attempted | (kind == 2) & accepted)
        done = pick.number + 1
        return _Progress(partition, done, cursor, proposal.members, allocation.sides, tally)

    def can_go_on(progress: _Progress) -> Array:
        enough_uniforms = progress.cursor <= layout.num_utterances
        return (progress.done < stop) & progress.partition.has_room & enough_uniforms

    blank = jnp.zeros_like(partition.labels)
    start = _Progress(partition, first, jnp.int32(0), blank, blank, jnp.zeros(4, jnp.int32))
    end = repeat_while(can_go_on, attempt, start)
    return end.partition, jnp.append(end.done, end.tally)
