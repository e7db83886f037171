"""The counts of a partition, kept up to date as utterances move."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Real

from dialact.inference.collapsed.layout import (
    OPENS,
    Layout,
    count_type,
    utterance_slots,
)
from dialact.inference.word_rows import with_totals
from dialact.inference.xla import add, at, on_cpu, padded, put, routine
from dialact.models.counts import transition_counts, word_counts
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.seating import Neighbours, Room, Scalar
from dialact.models.transitions import START, by_context, row_of, rows_of

Index = Int[Array, ""]

UNSEATED = -1
"""The label of an utterance before the first seating reaches it."""

MAX_STATES = 16_384
"""The most slots of a sequential model, whose transition counts then take 2 GB a chain."""


class Transitions(NamedTuple):
    """Transition counts, stored both ways round so that either is read as one contiguous row.

    Attributes
    ----------
    outgoing
        As `transition_counts` gives them: the start row, then a row for each context and source.
    incoming
        Indexed by context, destination and source.
    totals
        The sum of each row of `outgoing`.
    """

    outgoing: Float[Array, "entry slot"]
    incoming: Float[Array, "context slot slot"]
    totals: Float[Array, " entry"]


class Partition(NamedTuple):
    """A partition and its counts, in a fixed number of slots. A mixture has no transitions.

    `weights` holds the HDP's global weight of each slot, which is 0 for an empty one, and then
    the weight of all clusters not in use.
    """

    labels: Int[Array, " utterance"]
    words: Real[Array, "row slot"]
    sizes: Float[Array, " slot"]
    num_clusters: Scalar
    transitions: Transitions | None
    weights: Float[Array, " slot+1"]

    @property
    def capacity(self) -> int:
        """The number of slots."""
        return self.sizes.shape[0]

    @property
    def has_room(self) -> Bool[Array, ""]:
        """Whether a slot is free for a new cluster."""
        return self.num_clusters < self.capacity


def count(
    data: Dialogues,
    labels: Int[np.ndarray, " utterance"],
    weights: Float[np.ndarray, " slot+1"],
    sequential: bool,
) -> Partition:
    """Count a partition from scratch. The length of `weights` sets the capacity."""
    capacity = len(weights) - 1
    if sequential and capacity > MAX_STATES:
        raise InputError(
            f"The sampler opened {MAX_STATES:,} states, the most that dialact holds: short "
            "utterances are running away into states of their own. Fit fewer dialogues, or "
            "use the model hdp-hmm."
        )
    # Unseated utterances are counted in one more slot, which is then left out.
    slots = np.where(labels == UNSEATED, capacity, labels)
    sizes = np.bincount(slots, minlength=capacity + 1)[:-1].astype(np.float32)
    transitions = None
    if sequential:
        rows = transition_counts(data, slots, capacity + 1)[:, :-1].astype(np.float32)
        outgoing = rows[rows_of(np.arange(capacity), data.num_contexts, capacity + 1)]
        incoming = by_context(outgoing).transpose(0, 2, 1).copy()
        transitions = Transitions(*on_cpu((outgoing, incoming, outgoing.sum(axis=1))))
    arrays = {
        "labels": padded(labels.astype(np.int32), utterance_slots(data)),
        "words": with_totals(
            data, word_counts(data, slots, capacity + 1)[:, :-1], count_type(data)
        ),
        "sizes": sizes,
        "num_clusters": np.float32(np.count_nonzero(sizes)),
        "weights": weights.astype(np.float32),
    }
    return Partition(**on_cpu(arrays), transitions=transitions)


class Place(NamedTuple):
    """Where an utterance stands in its dialogue. A neighbour that is missing is `UNSEATED`."""

    previous: Index
    context: Index
    next: Index
    next_context: Index

    def entry_row(self, capacity: int) -> Index:
        """Return the row of `Transitions.outgoing` that leads into the utterance."""
        return jnp.where(
            self.context == OPENS, START, row_of(self.context, self.previous, capacity)
        )


def place(layout: Layout, labels: Int[Array, " utterance"], i: Index) -> Place:
    """Look up the neighbours of utterance `i`."""
    context, next_context = at(layout.contexts, i), at(layout.contexts, i + 1)
    return Place(
        previous=jnp.where(context == OPENS, UNSEATED, at(labels, i - 1)),
        context=context,
        next=jnp.where(next_context == OPENS, UNSEATED, at(labels, i + 1)),
        next_context=jnp.maximum(next_context, 0),
    )


@routine
def locate(layout: Layout, labels: Int[Array, " utterance"], i: Index) -> tuple[Place, Index]:
    """Return an utterance's place and slot, read apart from any write that follows."""
    return place(layout, labels, i), at(labels, i)


def one_hot(slot: Index, capacity: int) -> Float[Array, " slot"]:
    """Mark one slot, or none for `UNSEATED`."""
    return (jnp.arange(capacity, dtype=jnp.int32) == slot).astype(jnp.float32)


def room_without(partition: Partition, where: Place, old: Index) -> Room:
    """Describe the partition as if the utterance at `where` had left slot `old`.

    Its counts are subtracted on the fly, since most utterances go back to where they were.
    """
    capacity = partition.capacity
    own, seated = one_hot(old, capacity), old != UNSEATED
    alone = seated & (at(partition.sizes, old) == 1)
    room = Room(partition.sizes - own, partition.num_clusters - alone, None)
    if partition.transitions is None:
        return room
    outgoing, incoming, totals = partition.transitions
    row, first_leaving_row = where.entry_row(capacity), row_of(where.next_context, 0, capacity)
    has_next = where.next != UNSEATED
    is_previous, is_next = one_hot(where.previous, capacity), one_hot(where.next, capacity)
    same_row = is_previous * (where.context == where.next_context)
    leaves_by_entry_row = seated & has_next & (row == first_leaving_row + old)
    leaving_totals = lax.dynamic_slice_in_dim(totals, first_leaving_row, capacity)
    neighbours = Neighbours(
        entering=at(outgoing, row) - own - is_next * leaves_by_entry_row,
        entering_total=at(totals, row) - seated - leaves_by_entry_row,
        leaving=at(incoming, where.next_context, where.next) - own - same_row * (old == where.next),
        leaving_totals=leaving_totals - own - same_row * seated,
        is_previous=is_previous,
        is_next=is_next,
        same_row=same_row,
        has_next=has_next,
        weights=partition.weights[:-1],
        next_weight=at(partition.weights, where.next),
        unused_weight=partition.weights[-1] + alone * at(partition.weights, old),
    )
    return room._replace(neighbours=neighbours)


def add_words(
    words: Real[Array, "row slot"], layout: Layout, i: Index, *changes: tuple[Index, Scalar]
) -> Real[Array, "row slot"]:
    """Add the words of utterance `i` to slots, each with its own sign."""

    def add_row(use: Index, words: Array) -> Array:
        for slot, sign in changes:
            change = (sign * at(layout.uses, use)).astype(words.dtype)
            words = add(words, (at(layout.rows, use), slot), change)
        return words

    bounds = at(layout.row_offsets, i), at(layout.row_offsets, i + 1)
    return jnp.asarray(lax.fori_loop(*bounds, add_row, words))


def _add_transitions(counts: Transitions, where: Place, slot: Index, sign: Scalar) -> Transitions:
    outgoing, incoming, totals = counts
    capacity = outgoing.shape[1]
    entry_row, leaving_row = where.entry_row(capacity), row_of(where.next_context, slot, capacity)
    leaves = sign * (where.next != UNSEATED)
    outgoing = add(add(outgoing, (entry_row, slot), sign), (leaving_row, where.next), leaves)
    incoming = add(incoming, (where.context, slot, where.previous), sign * (entry_row != START))
    incoming = add(incoming, (where.next_context, where.next, slot), leaves)
    return Transitions(
        outgoing, incoming, add(add(totals, (entry_row,), sign), (leaving_row,), leaves)
    )


def move(
    partition: Partition, layout: Layout, i: Index, where: Place, old: Index, new: Index
) -> Partition:
    """Move utterance `i` between slots. The caller updates `num_clusters` and `weights`."""
    changes = (old, -jnp.float32(old != UNSEATED)), (new, jnp.float32(1))
    sizes, transitions = partition.sizes, partition.transitions
    for slot, sign in changes:
        sizes = add(sizes, (slot,), sign)
        if transitions is not None:
            transitions = _add_transitions(transitions, where, slot, sign)
    return partition._replace(
        labels=put(partition.labels, (i,), new),
        words=add_words(partition.words, layout, i, *changes),
        sizes=sizes,
        transitions=transitions,
    )
