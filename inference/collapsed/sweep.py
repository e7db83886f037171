"""The collapsed Gibbs sweep that every seating prior and emission term shares."""

import math
from collections.abc import Callable
from functools import partial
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
from dialact.inference.xla import (
    add,
    at,
    draw,
    largest,
    put,
    repeat_while,
    routine,
    sequential_jit,
)
from dialact.models.emission import urn_count, word_probability
from dialact.models.seating import Scalar, Slots

Counting = Callable[[Slots, Slots, Scalar], Slots]
"""How an emission term reads a count: `urn_count` or `paper_count`."""

LEAST_WEIGHT = 1e-15
"""A floor under global weights, which keeps seating weights within the range of a float32."""

_MANTISSA_BITS, _BIAS = 23, 127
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

    def weights(self) -> Slots:
        """Return the probabilities, scaled so that the largest is about 1."""
        value, exponent = routine(Product.normalised)(self)
        bits = jnp.maximum(exponent - largest(exponent) + _BIAS, 0) << _MANTISSA_BITS
        return value * lax.bitcast_convert_type(bits, jnp.float32)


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

        fractions = [word_probability(*read(WORD, n), *read(TOTAL, n)) for n in range(CHUNK)]
        above, below = zip(*fractions, strict=True)
        ratio = math.prod(above[1:], start=above[0]) / math.prod(below, start=2.0**-_HEADROOM_BITS)
        value, exponent = product.normalised()
        return Product(value * ratio, exponent - _HEADROOM_BITS)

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


class _Choice(NamedTuple):
    """A slot drawn for an utterance."""

    utterance: Index
    where: Place
    old: Index
    new: Index
    closes: Bool[Array, ""]
    opens: Bool[Array, ""]


_Progress = tuple[Partition, Index, Index]


def _open_and_close(
    partition: Partition, choice: _Choice, prior: Prior, stick: Scalar
) -> Partition:
    """Return a closed cluster's global weight to the unused stick, and break off a new one's."""

    def update(_: Index, weights: Array) -> Array:
        unused = weights[-1] + choice.closes * at(weights, choice.old)
        # 1 - Beta(1, γ), by inverting its distribution function.
        left = jnp.where(choice.opens, stick ** (1 / prior.seating.concentration), 1)
        weights *= 1 - choice.closes * one_hot(choice.old, weights.size)
        weights = add(weights, (choice.new,), unused * (1 - left))
        return put(weights, (partition.capacity,), jnp.maximum(unused * left, LEAST_WEIGHT))

    partition = partition._replace(
        num_clusters=partition.num_clusters + choice.opens - choice.closes
    )
    if partition.transitions is None:
        return partition
    # A loop of no or one step, since XLA copies the operands of a conditional.
    steps = jnp.int32(choice.opens | choice.closes)
    return partition._replace(weights=lax.fori_loop(jnp.int32(0), steps, update, partition.weights))


@partial(sequential_jit, static_argnames=("counting", "tempered"), updates=True)
def sweep(
    partition: Partition,
    layout: Layout,
    prior: Prior,
    uniforms: Float[Array, "utterance 2"],
    first: Index,
    *,
    counting: Counting,
    tempered: bool,
) -> tuple[Partition, Int[Array, " 2"]]:
    """Reseat each utterance in turn, from `first`.

    Returns
    -------
    partition
        The new state.
    report
        The next utterance to seat, and how many moved. The first falls short of the end if the
        last free slot was taken, so that the caller can add slots and carry on.
    """
    last = layout.num_utterances - 1

    def choose(partition: Partition, i: Index) -> _Choice:
        old, where = at(partition.labels, i), place(layout, partition.labels, i)
        words = emission(
            partition.words, one_hot(old, partition.capacity), layout, i, prior, counting
        )
        weights = likelihood_weights(prior.power * words.log()) if tempered else words.weights()
        weights *= prior.seating.weights(room_without(partition, where, old))
        new = draw(weights, at(uniforms, i, 0))
        new = jnp.where(at(layout.pinned, i), old, new)
        closes = (new != old) & (old != UNSEATED) & (at(partition.sizes, old) == 1)
        return _Choice(i, where, old, new, closes, at(partition.sizes, new) == 0)

    def until_one_moves(state: _Progress) -> _Progress:
        # Reads and writes are in separate loops, or XLA would copy the counts to keep them apart.
        partition, i, moved = state
        zero, no = jnp.int32(0), jnp.bool_(False)
        choice = repeat_while(
            lambda choice: (choice.new == choice.old) & (choice.utterance < last),
            lambda choice: choose(partition, choice.utterance + 1),
            _Choice(i - 1, Place(zero, zero, zero, zero), zero, zero, no, no),
        )
        partition = move(partition, layout, choice.utterance, choice.where, choice.old, choice.new)
        stick = at(uniforms, choice.utterance, 1)
        partition = _open_and_close(partition, choice, prior, stick)
        return partition, choice.utterance + 1, moved + (choice.new != choice.old)

    partition, *report = repeat_while(
        lambda state: (state[1] <= last) & state[0].has_room,
        until_one_moves,
        (partition, first, jnp.int32(0)),
    )
    return partition, jnp.stack(report)
