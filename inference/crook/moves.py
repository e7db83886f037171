"""The compiled loops of the sampler of Crook et al.: customers' moves, and the dish update."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from dialact.inference.xla import at, draw, largest, put, sequential_jit
from dialact.models.dishes import update_dishes


class Customers(NamedTuple):
    """The utterances, padded at the end so that corpora of similar size share compiled code."""

    tokens: Int[Array, " token"]
    offsets: Int[Array, " customer+1"]
    owners: Int[Array, " token"]
    shares: Float[Array, " token"]
    """What a token adds to H(x): one over its utterance's length, and 0 for padding."""


class Tables(NamedTuple):
    """Who sits where, and what is served. A table of size 0 is a free slot."""

    labels: Int[Array, " customer"]
    sizes: Float[Array, " table"]
    log_dishes: Float[Array, "word table"]


class Schedule(NamedTuple):
    """The random numbers of a block of moves."""

    customers: Int[Array, " move"]
    uniforms: Float[Array, " move"]
    thresholds: Float[Array, " move"]
    """A new table is offered where the occupied tables' log weight is below this."""


class Progress(NamedTuple):
    """Where a block of moves stands, and how its last move ended."""

    move: Int[Array, ""]
    returns: Int[Array, ""]
    log_occupied: Float[Array, ""]
    offered: Bool[Array, ""]


_Carry = tuple[Array, Array, Progress, Array]


def dish_log_likelihood(
    log_dishes: Float[Array, "word table"],
    tokens: Int[Array, " token"],
    start: Int[Array, ""],
    stop: Int[Array, ""],
) -> Float[Array, " table"]:
    """Return log p(x_i | φ_j) at every table j, for the utterance ``tokens[start:stop]``."""

    def add_word(token: Int[Array, ""], total: Float[Array, " table"]) -> Float[Array, " table"]:
        return jnp.add(total, log_dishes[tokens[token]])

    total: Array = jax.lax.fori_loop(start, stop, add_word, jnp.zeros_like(log_dishes[0]))
    return total


@sequential_jit
def move_customers(
    tables: Tables,
    tokens: Int[Array, " token"],
    offsets: Int[Array, " customer+1"],
    schedule: Schedule,
    limits: Int[Array, " 4"],
) -> tuple[Int[Array, " customer"], Float[Array, " table"], Progress]:
    """Reseat customers at occupied tables, in proportion to m_j p(x_i | φ_j).

    `limits` holds the first move, the move to stop at, the returns so far and the returns to
    stop at. The loop also stops after a move at which a new table is offered.
    """
    first, last, returns, enough_returns = limits

    def table_at(labels: Array, move: Array) -> Array:
        # Read a move ahead: reading and then writing makes XLA copy all labels at every move.
        return at(labels, at(schedule.customers, move))

    def unfinished(carry: _Carry) -> Bool[Array, ""]:
        progress = carry[2]
        more = jnp.logical_and(progress.move < last, progress.returns < enough_returns)
        return jnp.logical_and(more, ~progress.offered)

    def move(carry: _Carry) -> _Carry:
        labels, sizes, progress, old = carry
        customer = at(schedule.customers, progress.move)
        slots = jnp.arange(len(sizes))
        sizes = sizes - (slots == old)
        start, stop = at(offsets, customer), at(offsets, customer + 1)
        fit = dish_log_likelihood(tables.log_dishes, tokens, start, stop)
        # Not minus infinity, which would give NaN when a lone customer leaves every table empty.
        fit = jnp.where(sizes > 0, fit, -1e30)
        best = largest(fit)
        weights = sizes * jnp.exp(fit - best)
        new = draw(weights, at(schedule.uniforms, progress.move))
        log_occupied = best + jnp.log(weights.sum())
        progress = Progress(
            move=progress.move + 1,
            returns=jnp.where(new == old, progress.returns + 1, 0),
            log_occupied=log_occupied,
            offered=log_occupied < at(schedule.thresholds, progress.move),
        )
        labels = put(labels, [customer], new)
        return labels, sizes + (slots == new), progress, table_at(labels, progress.move)

    progress = Progress(first, returns, jnp.float32(0), jnp.bool_(False))
    start = (tables.labels, tables.sizes, progress, table_at(tables.labels, first))
    return jax.lax.while_loop(unfinished, move, start)[:3]


@partial(jax.jit, static_argnames="renormalise")
def updated_dishes(
    tables: Tables, customers: Customers, learning_rate: float, renormalise: bool
) -> Float[Array, "word table"]:
    """Add up H(x) at each table, and apply the dish update."""
    cells = (customers.tokens, tables.labels[customers.owners])
    histograms = jnp.zeros_like(tables.log_dishes).at[cells].add(customers.shares)
    return update_dishes(tables.log_dishes, histograms, tables.sizes, learning_rate, renormalise)


@partial(jax.jit, donate_argnames="tables")
def open_table(tables: Tables, customer: int, log_dish: Float[Array, " word"]) -> Tables:
    """Move a customer to a free slot, and serve the dish there."""
    sizes = tables.sizes.at[tables.labels[customer]].add(-1)
    slot = jnp.argmin(sizes)
    return Tables(
        labels=tables.labels.at[customer].set(slot),
        sizes=sizes.at[slot].set(1),
        log_dishes=tables.log_dishes.at[:, slot].set(log_dish),
    )


@jax.jit
def seated_log_likelihood(tables: Tables, customers: Customers) -> Float[Array, ""]:
    """Return Σ_i log p(x_i | φ_i), with each customer at its own table."""
    terms = tables.log_dishes[customers.tokens, tables.labels[customers.owners]]
    return terms.sum(where=customers.shares > 0)
