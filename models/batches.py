"""Minibatches of equal shape, for the NumPyro programs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from jaxtyping import Bool, Float, Int

from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.models.sites import RULED_OUT


class Batch(NamedTuple):
    """A run of utterances. It is padded with empty dialogues, and with tokens of no utterance."""

    tokens: Int[Array, " token"]
    token_utterances: Int[Array, " token"]
    starts: Bool[Array, " utterance"]
    contexts: Int[Array, " utterance"]
    pins: Int[Array, " utterance"]

    def log_likelihoods(
        self, log_words: Float[Array, "cluster word"]
    ) -> Float[Array, "utterance cluster"]:
        """Return ``log p(x_t | z_t = k)``. An utterance pinned to p can only be in cluster p."""
        sums = jax.ops.segment_sum(log_words.T[self.tokens], self.token_utterances, len(self.pins))
        pins = self.pins[:, None]
        return jnp.where((pins == FREE) | (pins == jnp.arange(len(log_words))), sums, RULED_OUT)


def cut_batches(data: Dialogues, batch_size: int) -> Batch:
    """Shuffle the dialogues and cut them into runs of at most `batch_size`, along a new first axis.

    A dialogue that is cut in two loses the transition at the cut, so that one long dialogue
    need not set the size of every batch.
    """
    num_batches = -(-data.num_utterances // batch_size)
    size = -(-data.num_utterances // num_batches)
    ranks = np.random.default_rng(0).permutation(data.num_dialogues)
    places = np.argsort(np.argsort(ranks[data.dialogue_ids], kind="stable"))

    def by_utterance(values: np.ndarray, padding: int) -> Array:
        laid_out = np.full(num_batches * size, padding, values.dtype)
        laid_out[places] = values
        return jnp.asarray(laid_out.reshape(num_batches, size))

    batches, utterances = np.divmod(places[data.token_utterances], size)
    order, counts = np.argsort(batches, kind="stable"), np.bincount(batches, minlength=num_batches)
    used = np.arange(counts.max()) < counts[:, None]

    def by_token(values: np.ndarray, padding: int) -> Array:
        laid_out = np.full(used.shape, padding, np.int32)
        laid_out[used] = values[order]
        return jnp.asarray(laid_out)

    return Batch(
        by_token(data.tokens, 0),
        by_token(utterances, size),
        by_utterance(data.starts, True),
        by_utterance(data.contexts, 0),
        by_utterance(data.pins, FREE),
    )


@contextmanager
def minibatch(data: Dialogues, batch_size: int | None) -> Iterator[Batch]:
    """Yield a random batch, or all the data for None, and scale up the sites inside to match."""
    if batch_size is not None and batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    batches = cut_batches(data, batch_size or data.num_utterances)
    with numpyro.plate("batches", len(batches.starts), subsample_size=1) as chosen:
        yield Batch(*(field[chosen[0]] for field in batches))
