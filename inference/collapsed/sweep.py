"""The collapsed Gibbs sweep that every seating prior and emission term shares."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Real

from dialact.inference.collapsed.layout import CHUNK, TOTAL, WORD, Layout
from dialact.inference.collapsed.partition import (
    UNSEATED,
    Index,
    Partition,
    Place,
    move,
    one_hot,
    place,
    room_without,
)
from dialact.inference.streams import Key, uniform_at
from dialact.inference.xla import (
    add,
    at,
    draw,
    largest,
    put,
    repeat_while,
    routine,
    total,
)
from dialact.models.emission import urn_count, word_probability
from dialact.models.seating import Scalar, Slots

Counting = Callable[[Slots, Slots, Scalar], Slots]
"""How an emission term reads a count: `urn_count` or `paper_count`."""

LEAST_WEIGHT = 1e-15
"""A floor under global weights, which keeps seating weights within the range of a float32."""

_MANTISSA_BITS, _BIAS, _MOST_BITS = 23, 127, 90
_HEADROOM_BITS = 50
"""Each chunk's probability is scaled up by this many bits, so that a tiny one is not lost."""


class Prior(NamedTuple):
    """The hyperparameters that a sweep holds still. `seating` is from `Model.seating`."""

    seating: Any
    pseudo_counts: Float[Array, " row"]
    power: Scalar


class Product(NamedTuple):
    """A probability for each slot, as ``value × 2^exponent``, so that none can underflow."""

    value: Slots
    exponent: Int[Array, " slot"]

    def normalised(self) -> "Product":
        """Bring each value between 1 and 2. Reading its bits is cheaper than a logarithm."""
        bits = lax.bitcast_convert_type(self.value, jnp.int32)
        mantissa = bits & (2**_MANTISSA_BITS - 1) | (_BIAS << _MANTISSA_BITS)
        exponent = self.exponent + (bits >> _MANTISSA_BITS) - _BIAS
        return Product(lax.bitcast_convert_type(mantissa, jnp.float32), exponent)

    def log(self) -> Slots:
        """Return the logarithms."""
        return jnp.log(self.value) + math.log(2) * self.exponent.astype(jnp.float32)

    def weights(self, power: Scalar, reference: Index) -> Slots:
        """Return the probabilities over 2^`reference`, to a power, and capped so that sums fit."""

        def plain(value: Slots, exponent: Array) -> Slots:
            bits = (jnp.clip(exponent, -_BIAS, _MOST_BITS) + _BIAS) << _MANTISSA_BITS
            return value * lax.bitcast_convert_type(bits, jnp.float32)

        def tempered(value: Slots, exponent: Array) -> Slots:
            logs = power * Product(value, exponent).log()
            return jnp.exp(jnp.minimum(logs, _MOST_BITS * math.log(2)))

        def scaled(form: Callable[[Slots, Array], Slots]) -> Callable[[], Slots]:
            return routine(lambda: form(self.value, self.exponent - reference))

        return jnp.asarray(lax.cond(power != 1, scaled(tempered), scaled(plain)))


def emission(
    words: Real[Array, "row slot"],
    own: Slots,
    layout: Layout,
    i: Index,
    prior: Prior,
    counting: Counting,
) -> Product:
    """Return P(c_i | t) for every slot."""

    def multiply(chunk: Index, product: Product) -> Product:
        def read(field: int, token: int) -> tuple[Array, Array]:
            row, rank = (at(array, chunk, field, token) for array in (layout.chunks, layout.ranks))
            return counting(jnp.float32(at(words, row)), own, rank), at(prior.pseudo_counts, row)

        @routine
        def times_chunk(value: Slots) -> Slots:
            fractions = [word_probability(*read(WORD, n), *read(TOTAL, n)) for n in range(CHUNK)]
            above, below = zip(*fractions, strict=True)
            return math.prod(above, start=value) / math.prod(below, start=2.0**-_HEADROOM_BITS)

        return Product(times_chunk(product.value), product.exponent - _HEADROOM_BITS).normalised()

    bounds = at(layout.chunk_offsets, i), at(layout.chunk_offsets, i + 1)
    start = Product(jnp.ones_like(own), jnp.zeros_like(own, jnp.int32))
    return Product(*lax.fori_loop(*bounds, multiply, start))


def log_emission(
    words: Real[Array, "row slot"], own: Slots, layout: Layout, i: Index, prior: Prior
) -> Slots:
    """Return ζ log P(c_i | t) of an exact model for every slot."""
    return prior.power * emission(words, own, layout, i, prior, urn_count).log()


@routine
def likelihood_weights(log_likelihoods: Slots) -> Slots:
    """Leave the log scale, with the largest weight at 1."""
    return jnp.exp(log_likelihoods - largest(log_likelihoods))


class _Visit(NamedTuple):
    """An utterance, whether it leaves its slot, and the two factors of each slot's weight."""

    utterance: Index
    where: Place
    old: Index
    leaves: Bool[Array, ""]
    words: Product
    seats: Slots


_Progress = tuple[Partition, Index, Index]


def _open_and_close(
    partition: Partition, old: Index, new: Index, prior: Prior, stick: Scalar
) -> Partition:
    """Follow a move: return a closed cluster's global weight, and break off a new one's."""
    closes = (new != old) & (old != UNSEATED) & (at(partition.sizes, old) == 0)
    opens = (new != old) & (at(partition.sizes, new) == 1)

    def update(_: Index, weights: Array) -> Array:
        unused = weights[-1] + closes * at(weights, old)
        # 1 - Beta(1, γ), by inverting its distribution function.
        left = jnp.where(opens, stick ** (1 / prior.seating.concentration), 1)
        weights *= 1 - closes * one_hot(old, weights.size)
        weights = add(weights, (new,), unused * (1 - left))
        return put(weights, (partition.capacity,), jnp.maximum(unused * left, LEAST_WEIGHT))

    partition = partition._replace(num_clusters=partition.num_clusters + opens - closes)
    if partition.transitions is None:
        return partition
    # A loop of no or one step, since XLA copies the operands of a conditional.
    steps = jnp.int32(opens | closes)
    return partition._replace(weights=lax.fori_loop(jnp.int32(0), steps, update, partition.weights))


def sweep(
    partition: Partition, layout: Layout, prior: Prior, key: Key, first: Index, counting: Counting
) -> _Progress:
    """Reseat each utterance in turn, from `first`.

    Most stay where they are. So one draw says whether an utterance leaves, and only then does a
    second, costlier one say where to.

    Returns
    -------
    partition
        The new state.
    utterance
        The next one to seat. It falls short of the end if the last free slot was taken, so that
        the caller can add slots and carry on.
    moved
        How many changed their slot.
    """
    last = layout.num_utterances - 1

    def visit(partition: Partition, i: Index) -> _Visit:
        old, where = at(partition.labels, i), place(layout, partition.labels, i)
        own = one_hot(old, partition.capacity)
        words = emission(partition.words, own, layout, i, prior, counting)
        seats = routine(lambda: prior.seating.weights(room_without(partition, where, old)))()
        # To tell whether it leaves, its own slot will do for a scale, which spares a maximum.
        weights = words.weights(prior.power, at(words.exponent, old))
        away = total(weights * seats * (1 - own))
        here = at(weights, old) * at(seats, old) * (old != UNSEATED)
        uniform = uniform_at(key, 3 * i)
        leaves = ((1 - uniform) * away > uniform * here) & (at(layout.pinned, i) == 0)
        return _Visit(i, where, old, leaves, words, seats)

    def until_one_moves(state: _Progress) -> _Progress:
        # Reads and writes are in separate loops, or XLA would copy the counts to keep them apart.
        partition, i, moved = state
        zero, blank = jnp.int32(0), jnp.zeros(partition.capacity, jnp.float32)
        nowhere, no_words = Place(zero, zero, zero, zero), Product(blank, jnp.int32(blank))
        i, where, old, leaves, words, seats = repeat_while(
            lambda latest: ~latest.leaves & (latest.utterance < last),
            lambda latest: visit(partition, latest.utterance + 1),
            _Visit(i - 1, nowhere, zero, jnp.bool_(False), no_words, blank),
        )
        others = words.weights(prior.power, largest(words.exponent)) * seats
        others *= 1 - one_hot(old, partition.capacity)
        new = jnp.where(leaves, draw(others, uniform_at(key, 3 * i + 1)), old)
        partition = move(partition, layout, i, where, old, new)
        stick = uniform_at(key, 3 * i + 2)
        return _open_and_close(partition, old, new, prior, stick), i + 1, moved + leaves

    return repeat_while(
        lambda state: (state[1] <= last) & state[0].has_room,
        until_one_moves,
        (partition, first, jnp.int32(0)),
    )
