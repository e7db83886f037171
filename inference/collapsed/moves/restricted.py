"""Gibbs scans that move the members of two clusters between those two alone."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.moves.proposal import Proposal
from dialact.inference.collapsed.partition import (
    Index,
    Partition,
    Place,
    move,
    one_hot,
    place,
    room_without,
)
from dialact.inference.collapsed.sweep import Prior, emission
from dialact.inference.streams import Key, uniform_at
from dialact.inference.xla import at, repeat_while, routine
from dialact.models.emission import urn_count
from dialact.models.seating import Scalar


class _Visit(NamedTuple):
    """The latest draw of the scans, and their totals so far."""

    scan: Index
    member: Index
    utterance: Index
    where: Place
    old: Index
    new: Index
    log_ratio: Scalar


def log_odds(
    partition: Partition, layout: Layout, prior: Prior, i: Index, slots: tuple[Index, Index]
) -> tuple[Place, Index, Scalar]:
    """Return where an utterance is, and its log-odds of the second slot to the first."""
    old, where = at(partition.labels, i), place(layout, partition.labels, i)
    own, (first, second) = one_hot(old, partition.capacity), slots
    value, exponent = emission(partition.words, own, layout, i, prior, urn_count)
    seats = routine(lambda: prior.seating.weights(room_without(partition, where, old)))()
    of_words = jnp.log(at(value, second)) - jnp.log(at(value, first))
    of_words += math.log(2) * jnp.float32(at(exponent, second) - at(exponent, first))
    return where, old, prior.power * of_words + jnp.log(at(seats, second) / at(seats, first))


def refine(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    proposal: Proposal,
    key: Key,
    num_scans: Index,
    returns: Bool[Array, ""],
) -> tuple[Partition, Scalar]:
    """Scan the members, to mend the launch. If it `returns`, the last leads to the present sides.

    Returns the partition, and the rise in its log posterior less the log-probability of the last
    scan.
    """
    first, second = proposal.slots

    def unfinished(visit: _Visit) -> Bool[Array, ""]:
        return (proposal.size > 0) & ((visit.scan < num_scans) | (visit.member + 1 < proposal.size))

    def until_one_moves(state: tuple[Partition, _Visit]) -> tuple[Partition, _Visit]:
        partition, visit = state

        def following(visit: _Visit) -> _Visit:
            wraps = visit.member + 1 == proposal.size
            scan, member = visit.scan + wraps, jnp.where(wraps, 0, visit.member + 1)
            i, present = at(proposal.members, member)
            where, old, odds = log_odds(partition, layout, prior, i, proposal.slots)

            @routine
            def decide(odds: Scalar) -> tuple[Index, Scalar]:
                either, is_last = jnp.logaddexp(0, odds), scan == num_scans
                uniform = uniform_at(key, scan * proposal.size + member)
                side = jnp.where(is_last & returns, present > 0, uniform >= jnp.exp(-either))
                gain = jnp.where(is_last, either, side * odds) - (old == second) * odds
                held = (i == proposal.anchors[0]) | (i == proposal.anchors[1])
                held |= at(layout.pinned, i) > 0
                return jnp.where(held, old, jnp.where(side, second, first)), jnp.where(
                    held, 0, gain
                )

            new, gain = decide(odds)
            return _Visit(scan, member, i, where, old, new, visit.log_ratio + gain)

        # Reads and writes are in separate loops, or XLA would copy the counts to keep them apart.
        visit = repeat_while(
            lambda visit: (visit.new == visit.old) & unfinished(visit),
            following,
            visit._replace(new=visit.old),
        )
        return move(partition, layout, visit.utterance, visit.where, visit.old, visit.new), visit

    zero = jnp.int32(0)
    start = _Visit(
        zero + 1, zero - 1, zero, Place(zero, zero, zero, zero), zero, zero, jnp.float32(0)
    )
    partition, end = repeat_while(
        lambda state: unfinished(state[1]), until_one_moves, (partition, start)
    )
    return partition, end.log_ratio
