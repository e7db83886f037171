"""Seating priors: how likely each cluster is for an utterance, before its words are read.

Each rule returns unnormalised weights over a fixed row of slots. The weight of opening a new
cluster is shared equally between the empty slots, so their number changes no probability.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from dialact.models.catalogue import Model

Scalar = Float[Array, ""]
Slots = Float[Array, " slot"]


class Concentrations(NamedTuple):
    """The values of the fields of `Model` that seating depends on."""

    concentration: Scalar
    transition_concentration: Scalar
    stickiness: Scalar
    transition_floor: Scalar


class Neighbours(NamedTuple):
    """The transitions around an utterance, with both of its own taken out.

    Attributes
    ----------
    entering
        Transitions into each slot from the previous utterance's row, or from the start row.
    entering_total
        Their sum.
    leaving
        Transitions from each slot to the next utterance's cluster.
    leaving_totals
        Transitions from each slot to any cluster.
    is_previous, is_next
        1 at the slot of that neighbour, and all 0 where there is none.
    same_row
        1 at the slot, if any, that would leave by the very row that it was entered from.
    has_next
        1 if a seated utterance follows in the dialogue.
    weights
        The HDP's global weight of each cluster.
    next_weight, unused_weight
        The global weight of the next utterance's cluster, and of all clusters not in use.
    """

    entering: Slots
    entering_total: Scalar
    leaving: Slots
    leaving_totals: Slots
    is_previous: Slots
    is_next: Slots
    same_row: Slots
    has_next: Scalar
    weights: Slots
    next_weight: Scalar
    unused_weight: Scalar


class Room(NamedTuple):
    """What an utterance sees once it has left its cluster. A mixture has no neighbours."""

    sizes: Slots
    num_clusters: Scalar
    neighbours: Neighbours | None

    def seats(self, occupied: Slots, new: Scalar) -> Slots:
        """Give occupied slots their own values, and share `new` between the empty ones."""
        return jnp.where(self.sizes > 0, occupied, new / (self.sizes.size - self.num_clusters))


Seating = Callable[[Room, Concentrations], Slots]


def chinese_restaurant(room: Room, prior: Concentrations) -> Slots:
    """Return n(t) for an occupied table and α for a new one (Higashinaka et al., section 2.2).

    The denominator N + α is common to all tables. This is also the prior of Neal's algorithm 3.
    """
    return room.seats(room.sizes, prior.concentration)


def paper_transition(count: Slots, total: Slots, room: Room, prior: Concentrations) -> Slots:
    """Return P(t_j, t_k) = (transitions(t_j, t_k) + γ) / (Σ transitions(t_j, t_l) + K γ + α)."""
    floor = prior.transition_floor
    return (count + floor) / (total + room.num_clusters * floor + prior.concentration)


def paper_new_table(total: Scalar, prior: Concentrations) -> Scalar:
    """Return P(t_j, t_new) P(t_new, t_k) = α / (Σ transitions(t_j, t_l) + α) × 1."""
    return prior.concentration / (total + prior.concentration)


def infinite_hmm(room: Room, prior: Concentrations) -> Slots:
    """Return P(t_previous, t) P(t, t_next) (Higashinaka et al., section 2.3)."""
    near = room.neighbours
    assert near is not None
    enter = paper_transition(near.entering, near.entering_total, room, prior)
    leave = paper_transition(near.leaving, near.leaving_totals, room, prior)
    occupied = enter * jnp.where(near.has_next, leave, 1)
    return room.seats(occupied, paper_new_table(near.entering_total, prior))


def direct_assignment(room: Room, prior: Concentrations) -> Slots:
    """Return the HDP-HMM's conditional of a state, given its global weights β (Teh et al.).

    With j before and l after, it is (n_jk + α β_k + κ [j = k]) times
    (n_kl + α β_l + κ [k = l] + [j = k = l]) / (n_k· + α + κ + [j = k]).
    """
    near = room.neighbours
    assert near is not None
    alpha, kappa = prior.transition_concentration, prior.stickiness
    weights = room.seats(near.weights, near.unused_weight)
    enter = near.entering + alpha * weights + kappa * near.is_previous
    leave = near.leaving + alpha * near.next_weight + (kappa + near.same_row) * near.is_next
    leave /= near.leaving_totals + near.same_row + (alpha + kappa)
    return enter * jnp.where(near.has_next, leave, 1)


def seating_rule(model: Model) -> Seating:
    """Return the rule that `model` seats by."""
    if not model.sequential:
        return chinese_restaurant
    return direct_assignment if model.exact else infinite_hmm
