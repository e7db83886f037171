"""Forward filtering, smoothing and backward sampling over sequences of dialogues.

A sequence holds dialogues end to end, and starts afresh at each opening. ``entries`` says how each
utterance is reached: 0 from the start row, and ``1 + context`` from the utterance before it.
Transitions have the rows of `dialact.models.transitions`. A mixture has the start
row alone, and needs no recursion.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from dialact.inference.xla import scan
from dialact.models.transitions import by_context

_HEADROOM = 2.0**64
"""Keeps the product of two of the rarest transitions within the range of a float32."""


class Filtered(NamedTuple):
    """What the forward pass knows of each utterance.

    Attributes
    ----------
    predicted
        ``p(z_t | x_<t)``, in the scale of the transitions' columns.
    filtered
        ``p(z_t | x_≤t)``.
    log_normalisers
        ``log p(x_t | x_<t)``.
    """

    predicted: Float[Array, "step sequence state"]
    filtered: Float[Array, "step sequence state"]
    log_normalisers: Float[Array, "step sequence"]


def source_rows(
    previous: Float[Array, "*slot state"], entries: Int[Array, " *slot"], num_rows: int
) -> Float[Array, "*slot row"]:
    """Turn the distribution of the previous state into that of the row which leads on from it."""
    entry = entries[..., None]
    num_contexts = num_rows // previous.shape[-1] if num_rows > 1 else 0
    blocks = [jnp.where(entry == 1 + context, previous, 0) for context in range(num_contexts)]
    return jnp.concatenate([(entry == 0).astype(previous.dtype), *blocks], axis=-1)


def filter_forward(
    transitions: Float[Array, "row state"],
    log_likelihoods: Float[Array, "step sequence state"],
    entries: Int[Array, "step sequence"],
) -> Filtered:
    """Run ``α_t ∝ (α_t-1 A) ⊙ p(x_t | z_t)``. Transitions must be positive."""
    # The best state of a turn of any length has likelihood 1, so no normaliser is zero.
    peaks = log_likelihoods.max(axis=-1)
    likelihoods = jnp.exp(log_likelihoods - peaks[..., None])

    def step(previous: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
        likelihood, entry = inputs
        # Normalising after the product lets the two run side by side.
        rows = source_rows(previous, entry, len(transitions))
        predicted = rows @ transitions / rows.sum(axis=-1, keepdims=True)
        return _HEADROOM * predicted * likelihood, predicted

    if len(transitions) == 1:
        predicted = jnp.broadcast_to(transitions[0], likelihoods.shape)
    else:
        predicted = scan(step, jnp.zeros_like(likelihoods[0]), (likelihoods, entries))
    joint = predicted * likelihoods
    normalisers = joint.sum(axis=-1)
    return Filtered(predicted, joint / normalisers[..., None], jnp.log(normalisers) + peaks)


def smooth_backward(
    transitions: Float[Array, "row state"], forward: Filtered, entries: Int[Array, "step sequence"]
) -> Float[Array, "step sequence state"]:
    """Return ``γ_t = p(z_t | x)``, by ``γ_t-1 = α_t-1 ⊙ A (γ_t / predicted_t)``."""
    if len(transitions) == 1:
        return forward.filtered
    num_states = transitions.shape[1]
    backwards = transitions[1:].T

    def step(message: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        filtered, predicted, entry = inputs
        smoothed = filtered * message
        messages = (smoothed / predicted) @ backwards
        message = jnp.ones_like(message)
        for context, block in enumerate(jnp.split(messages, backwards.shape[1] // num_states, 1)):
            message = jnp.where(entry[:, None] == 1 + context, block, message)
        return message, smoothed

    last = jnp.ones_like(forward.filtered[0])
    return scan(step, last, (forward.filtered, forward.predicted, entries), reverse=True)


def expected_transitions(
    transitions: Float[Array, "row state"],
    forward: Filtered,
    smoothed: Float[Array, "step sequence state"],
    entries: Int[Array, "step sequence"],
) -> Float[Array, "row state"]:
    """Add up ``ξ_t = A ⊙ (α_t-1 ⊗ γ_t / predicted_t)`` as one matrix product."""
    rows = source_rows(jnp.roll(forward.filtered, 1, axis=0), entries, len(transitions))
    return transitions * jnp.einsum("tlr,tlk->rk", rows, smoothed / forward.predicted)


def sample_backward(
    transitions: Float[Array, "row state"],
    filtered: Float[Array, "step sequence state"],
    entries: Int[Array, "step sequence"],
    uniforms: Float[Array, "step sequence"],
) -> Int[Array, "step sequence"]:
    """Draw ``z_t ∝ α_t ⊙ A[:, z_t+1]``, from the end of each dialogue to its start."""
    num_states = transitions.shape[1]
    # XLA vectorises a triangular product, and not a cumulative sum.
    earlier = jnp.triu(jnp.ones((num_states, num_states), filtered.dtype), 1)

    def invert(weights: Array, uniforms: Array) -> Array:
        """Draw by the inverse of the distribution function, and never a state of weight zero."""
        before = weights @ earlier
        reached = before <= uniforms[..., None] * (before + weights)[..., -1:]
        return jnp.where(reached & (weights > 0), lax.iota(jnp.int32, num_states), 0).max(axis=-1)

    if len(transitions) == 1:
        return invert(filtered, uniforms)
    # Block 0 is all ones: an opening says nothing of the dialogue before it in the sequence.
    into = by_context(transitions).swapaxes(1, 2)
    into = jnp.concatenate([jnp.ones_like(into[:1]), into]).reshape(-1, num_states)

    def step(column: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        probabilities, entry, uniform = inputs
        state = invert(probabilities * into.at[column].get(mode="promise_in_bounds"), uniform)
        return entry * num_states + state, state

    return scan(step, jnp.zeros_like(entries[0]), (filtered, entries, uniforms), reverse=True)
