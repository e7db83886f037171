"""Allocate the utterances of one or two clusters to two sides, and weigh that against one cluster.

This is the sequential allocation of Dahl (2003), extended to transitions. Each member chooses a
side in proportion to its predictive weights, given the members before it. The product of the
chosen weights, over that of the merged cluster's, is p(division) / p(merged).
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, Real

from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.moves.proposal import Proposal
from dialact.inference.collapsed.partition import (
    UNSEATED,
    Index,
    Partition,
    Place,
    add_words,
    one_hot,
    place,
)
from dialact.inference.collapsed.sweep import Prior, log_emission
from dialact.inference.streams import Key, uniform_at
from dialact.inference.xla import add, at, put, repeat, routine
from dialact.models.priors.hierarchical import Franchise
from dialact.models.seating import Scalar

MERGED = 2
"""Counts have a column for each side, 0 and 1, then this one for both, then a filler."""

COLUMNS = 4
Columns = Float[Array, " COLUMNS"]


class _Edges(NamedTuple):
    """Transitions of the members allocated so far, indexed as in `Transitions`, by column."""

    entering: Float[Array, "entry COLUMNS"]
    leaving: Float[Array, "context slot COLUMNS"]
    totals: Float[Array, "context COLUMNS"]


class Allocation(NamedTuple):
    """The members allocated so far.

    Attributes
    ----------
    sides, side
        The side of each member, and of the latest.
    log_ratio
        log [p(division) / p(merged)], short of the factor for having one more cluster.
    """

    sides: Int[Array, " utterance"]
    side: Index
    words: Real[Array, "row COLUMNS"]
    sizes: Columns
    edges: _Edges | None
    log_ratio: Scalar


def _columns(side: Index) -> Columns:
    return one_hot(side, COLUMNS) + one_hot(jnp.int32(MERGED), COLUMNS)


class _Links(NamedTuple):
    """A member's transitions. One between two members is counted by the later of them."""

    where: Place
    from_side: Columns
    follows_member: Bool[Array, ""]
    leaves: Bool[Array, ""]


def _links(where: Place, proposal: Proposal, last_side: Index) -> _Links:
    first, second = proposal.slots
    follows_member = (where.previous == first) | (where.previous == second)
    leaves = (where.next != UNSEATED) & (where.next != first) & (where.next != second)
    previous = jnp.where(follows_member, jnp.where(last_side, second, first), where.previous)
    from_side = follows_member * _columns(last_side)
    return _Links(where._replace(previous=previous), from_side, follows_member, leaves)


def _transition_weights(
    edges: _Edges, links: _Links, partition: Partition, proposal: Proposal, prior: Prior
) -> Columns:
    """Return the predictive weight of a member's transitions, in each column."""
    franchise: Franchise = prior.seating
    where, merged = links.where, one_hot(jnp.int32(MERGED), COLUMNS)
    enter = at(edges.entering, where.entry_row(partition.capacity))
    weights = sum(proposal.weights) * (1 + merged) / 2
    enter += franchise.pseudo_count(weights, links.from_side)
    # The row of any other cluster has the same total whether or not this one splits.
    totals = at(edges.totals, where.context)
    side_total = totals[0] * links.from_side[0] + totals[1] * links.from_side[1]
    row_totals = merged * totals + (1 - merged) * side_total + franchise.pseudo_total()
    enter /= jnp.where(links.follows_member, row_totals, 1)

    leave = at(edges.leaving, where.next_context, where.next)
    leave += franchise.pseudo_count(at(partition.weights, where.next))
    entered_by_same_row = links.from_side * (where.context == where.next_context)
    leave /= at(edges.totals, where.next_context) + entered_by_same_row + franchise.pseudo_total()
    return jnp.multiply(enter, jnp.where(links.leaves, leave, 1))


def _add_edges(
    edges: _Edges, links: _Links, side: Index, proposal: Proposal, capacity: int
) -> _Edges:
    where, columns = links.where, _columns(side)
    entering = add(edges.entering, (where.entry_row(capacity),), columns)
    # Merged, the two sides share one row, so its count is kept under both.
    other_side = where._replace(previous=sum(proposal.slots) - where.previous)
    entering = add(entering, (other_side.entry_row(capacity), MERGED), links.follows_member)
    leaving = add(edges.leaving, (where.next_context, where.next), links.leaves * columns)
    totals = add(edges.totals, (where.context,), links.from_side)
    return _Edges(entering, leaving, add(totals, (where.next_context,), links.leaves * columns))


def allocate(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    proposal: Proposal,
    sides: Int[Array, " utterance"],
    key: Key,
    replays: Bool[Array, ""],
    proposes: Bool[Array, ""],
) -> Allocation:
    """Draw each member's side, or replay the present ones. Each side has half the global weight.

    If the allocation itself `proposes` the division, its probability is divided out of the ratio.
    """
    no_own, one = jnp.zeros(COLUMNS, jnp.float32), jnp.float32(1)

    def seat_anchor(side: Index, allocation: Allocation) -> Allocation:
        i = jnp.where(side, proposal.anchors[1], proposal.anchors[0])
        emission = log_emission(allocation.words, no_own, layout, i, prior)
        return allocation._replace(
            words=add_words(allocation.words, layout, i, (side, one), (jnp.int32(MERGED), one)),
            log_ratio=allocation.log_ratio + at(emission, side) - emission[MERGED],
        )

    def seat(n: Index, allocation: Allocation) -> Allocation:
        i, present = at(proposal.members, n)
        is_anchor = (i == proposal.anchors[0]) | (i == proposal.anchors[1])
        links = _links(place(layout, partition.labels, i), proposal, allocation.side)

        @routine
        def weigh(words: Array) -> Columns:
            emission = log_emission(words, no_own, layout, i, prior)
            if allocation.edges is None:
                return jnp.where(
                    is_anchor, 0, emission + jnp.log(prior.seating.joining(allocation.sizes))
                )
            weights = _transition_weights(allocation.edges, links, partition, proposal, prior)
            return jnp.where(is_anchor, 0, emission) + jnp.log(weights)

        @routine
        def decide(weights: Columns) -> tuple[Index, Scalar]:
            drawn = uniform_at(key, n) * (1 + jnp.exp(weights[0] - weights[1])) < 1
            free = ~is_anchor & (at(layout.pinned, i) == 0)
            side = jnp.int32(jnp.where(free, drawn, i == proposal.anchors[1]))
            side = jnp.where(replays, present, side)
            either = jnp.logaddexp(weights[0], weights[1])
            return side, jnp.where(free & proposes, either, at(weights, side)) - weights[MERGED]

        side, gain = decide(weigh(allocation.words))
        added, edges = jnp.float32(~is_anchor), allocation.edges
        return Allocation(
            sides=put(allocation.sides, (n,), side),
            side=side,
            words=add_words(allocation.words, layout, i, (side, added), (jnp.int32(MERGED), added)),
            sizes=allocation.sizes + added * _columns(side),
            edges=edges and _add_edges(edges, links, side, proposal, partition.capacity),
            log_ratio=allocation.log_ratio + gain,
        )

    def by_column(shape: tuple[int, ...]) -> Array:
        return jnp.zeros((*shape, COLUMNS), jnp.float32)

    edges = None
    if partition.transitions is not None:
        shape = partition.transitions.incoming.shape
        edges = _Edges(*map(by_column, (partition.transitions.totals.shape, shape[:2], shape[:1])))
    sizes = jnp.array([1, 1, 2, 1], jnp.float32)
    words = jnp.zeros((len(partition.words), COLUMNS), partition.words.dtype)
    allocation = Allocation(sides, jnp.int32(0), words, sizes, edges, jnp.float32(0))
    return repeat(0, proposal.size, seat, repeat(0, 2, seat_anchor, allocation))
