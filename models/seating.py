"""What a prior sees when it seats an utterance, and what it must answer.

A prior gives unnormalised weights over a fixed row of slots. The weight of opening a new cluster
is shared equally between the empty slots, so their number changes no probability.
"""

from typing import NamedTuple, Protocol, TypeAlias

from jaxtyping import Float

from dialact.models.arrays import Array, where

Scalar: TypeAlias = Float[Array, ""]
Slots: TypeAlias = Float[Array, " slot"]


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
        Whether a seated utterance follows in the dialogue.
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
        return where(self.sizes > 0, occupied, new / (self.sizes.size - self.num_clusters))


class Seating(Protocol):
    """A prior at given hyperparameters, as the compiled sweep takes it: a tuple of arrays."""

    def weights(self, room: Room) -> Slots:
        """Return the prior weight of each slot."""
