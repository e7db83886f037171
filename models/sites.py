"""The parts that NumPyro programs are made of: hyperparameters, sticks and word distributions."""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from dialact.models.data import Dialogues
from dialact.models.emission import base_measure
from dialact.models.hyperparameters import GammaPrior
from dialact.models.log_dirichlet import LogDirichlet, break_stick
from dialact.models.model import Model

RULED_OUT = -1e30
"""The logarithm of what cannot happen. Minus infinity would spoil gradients."""

_LEAST_PSEUDO_COUNT = 1e-10
"""Late sticks have weights that underflow, and a Dirichlet needs every parameter positive."""


def hyperparameter(model: Model, name: str, shape: tuple[int, ...] = ()) -> Float[Array, " *shape"]:
    """Draw a model's hyperparameter from its prior, or hold it fixed if it has none."""
    value, prior = getattr(model, name), model.hyperprior(name)
    if prior is not None:
        family = dist.Gamma if isinstance(prior, GammaPrior) else dist.Beta
        value = numpyro.sample(name, family(*prior).expand(shape).to_event())
    # A Gibbs draw of a single view's smoothing is a scalar.
    return jnp.broadcast_to(value, shape)


def log_dirichlet(
    name: str, pseudo_counts: Float[ArrayLike, "*batch size"], sizes: tuple[int, ...] | None = None
) -> Float[Array, "*batch size"]:
    """Draw log-probability vectors along the last axis, as one site."""
    prior = LogDirichlet(jnp.maximum(pseudo_counts, _LEAST_PSEUDO_COUNT), sizes)
    return jnp.asarray(numpyro.sample(name, prior.to_event()))


def stick_breaking(taken: ArrayLike, left: ArrayLike, truncation: int) -> Float[Array, " cluster"]:
    """Draw log-weights, each break taking a Beta(taken, left) share of what remains."""
    shapes = [jnp.broadcast_to(shape, truncation - 1) for shape in (taken, left)]
    return break_stick(*log_dirichlet("log_breaks", jnp.stack(shapes, axis=1)).T)


def word_distributions(
    data: Dialogues, model: Model, truncation: int
) -> Float[Array, "cluster word"]:
    """Draw each cluster's log-probabilities over the words of each view."""
    smoothing = hyperparameter(model, "smoothing", (data.num_views,))
    pseudo_counts = model.power * smoothing[data.views] * base_measure(model, data)
    view_sizes = tuple(np.bincount(data.views).tolist())
    return log_dirichlet("log_words", jnp.tile(pseudo_counts, (truncation, 1)), view_sizes)
