"""NumPyro distributions over flat dialogues: a chain of clusters, and the words that they emit."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, nn
from jaxtyping import Bool, Float, Int
from numpyro.distributions import Distribution, constraints


class MarkovChain(Distribution):  # type: ignore[misc]
    """The clusters of dialogues laid end to end. Each dialogue starts afresh."""

    pytree_data_fields = ("log_start", "log_transitions", "starts", "contexts")

    def __init__(
        self,
        log_start: Float[Array, " cluster"],
        log_transitions: Float[Array, "context cluster cluster"],
        starts: Bool[Array | np.ndarray, " utterance"],
        contexts: Int[Array | np.ndarray, " utterance"],
    ) -> None:
        self.log_start, self.log_transitions = log_start, log_transitions
        self.starts, self.contexts = starts, contexts
        super().__init__(event_shape=starts.shape)

    @property
    def support(self) -> constraints.Constraint:
        """One cluster for each utterance."""
        return constraints.independent(constraints.integer_interval(0, len(self.log_start) - 1), 1)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Walk the chain."""

        def step(previous: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
            key, start, context = inputs
            logits = jnp.where(start, self.log_start, self.log_transitions[context, previous])
            cluster = jax.random.categorical(key, logits)
            return cluster, cluster

        inputs: tuple[Any, ...] = (
            jax.random.split(key, len(self.starts)),
            self.starts,
            self.contexts,
        )
        return jnp.moveaxis(lax.scan(step, jnp.zeros(sample_shape, int), inputs)[1], 0, -1)

    def log_prob(self, value: Int[Array, "*batch utterance"]) -> Float[Array, " *batch"]:
        """Return ``Σ log p(z_t | z_t−1)``."""
        following = self.log_transitions[self.contexts, jnp.roll(value, 1, axis=-1), value]
        return jnp.where(self.starts, self.log_start[value], following).sum(axis=-1)

    def log_marginal(self, log_likelihoods: Float[Array, "utterance cluster"]) -> Float[Array, ""]:
        """Return ``log Σ_z p(z) p(x | z)``, by the forward algorithm in log space.

        If the first utterance opens no dialogue, any cluster is as likely to have come before it.
        """

        # Recomputing a step for its gradient keeps memory at utterances × clusters.
        @jax.checkpoint
        def step(filtered: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
            log_likelihood, start, context = inputs
            following = nn.logsumexp(filtered[:, None] + self.log_transitions[context], axis=0)
            joint = jnp.where(start, self.log_start, following) + log_likelihood
            return nn.log_softmax(joint), nn.logsumexp(joint)

        uniform = nn.log_softmax(jnp.zeros_like(self.log_start))
        return jnp.sum(lax.scan(step, uniform, (log_likelihoods, self.starts, self.contexts))[1])


class Words(Distribution):  # type: ignore[misc]
    """Tokens, each drawn from its cluster's distribution over the words of its view.

    The view of token ``i`` is the word ids from ``first[i]`` to ``last[i]``.
    """

    pytree_data_fields = ("log_words", "clusters", "first", "last")

    def __init__(
        self,
        log_words: Float[Array, "cluster word"],
        clusters: Int[Array, " token"],
        first: Int[np.ndarray, " token"],
        last: Int[np.ndarray, " token"],
    ) -> None:
        self.log_words, self.clusters, self.first, self.last = log_words, clusters, first, last
        super().__init__(event_shape=first.shape)

    @property
    def support(self) -> constraints.Constraint:
        """One word of the right view for each token."""
        return constraints.independent(constraints.integer_interval(self.first, self.last), 1)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Bisect the cumulative distributions, so as not to build a tokens × words array."""
        before = jnp.pad(jnp.cumsum(jnp.exp(self.log_words), axis=-1), ((0, 0), (1, 0)))
        shape = sample_shape + self.event_shape
        low, high = before[self.clusters, self.first], before[self.clusters, self.last + 1]
        points = jax.random.uniform(key, shape, minval=low, maxval=high)

        def halve(_: Array, bounds: tuple[Array, Array]) -> tuple[Array, Array]:
            first, last = bounds
            middle = (first + last + 1) // 2
            reached = before[self.clusters, middle] <= points
            return jnp.where(reached, middle, first), jnp.where(reached, last, middle - 1)

        bounds = jnp.broadcast_to(self.first, shape), jnp.broadcast_to(self.last, shape)
        return jnp.asarray(lax.fori_loop(0, before.shape[1].bit_length(), halve, bounds)[0])

    def log_prob(self, value: Int[Array, "*batch token"]) -> Float[Array, " *batch"]:
        """Return the log-probability of the token sequence, with no multinomial coefficient."""
        return self.log_words[self.clusters, value].sum(axis=-1)
