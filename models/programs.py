"""The truncated stick-breaking DPMM and HDP-HMM, as NumPyro programs.

Every probability vector is a site in log space. As `truncation` grows, the posterior over
partitions approaches the one that the collapsed samplers draw from.

A model whose `power` is below 1 has its likelihood raised to that power and its emission
pseudo-counts multiplied by it, which matches the collapsed target to leading order.
"""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array, nn
from jaxtyping import Float, Int

from dialact.models.batches import minibatch
from dialact.models.catalogue import MODELS, GammaPrior, Model
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure
from dialact.models.errors import InputError
from dialact.models.log_dirichlet import LogDirichlet, break_stick
from dialact.models.sequences import MarkovChain, Words

_LEAST_PSEUDO_COUNT = 1e-10
"""Late sticks have weights that underflow, and a Dirichlet needs every parameter positive."""


def dpmm(
    data: Dialogues,
    model: Model = MODELS["dpmm"],
    truncation: int = 20,
    *,
    observed: bool = True,
    marginal: bool = False,
    batch_size: int | None = None,
) -> None:
    """Declare a Dirichlet process mixture of bags of words.

    Parameters
    ----------
    data
        The dialogues.
    model
        The hyperparameters, or their priors.
    truncation
        The number of sticks.
    observed
        False to simulate the site ``words``. Of `data`, only the shape is then used.
    marginal
        True to sum out the site ``clusters`` given the observed words, as NUTS and SVI need.
    batch_size
        With `marginal`, estimate the likelihood from a random batch of this many utterances.
    """
    _check(data, model, truncation, observed, marginal, batch_size)
    log_weights = stick_breaking(model, truncation)
    log_words = word_distributions(data, model, truncation)

    if marginal:
        with minibatch(data, batch_size) as batch:
            joint = log_weights + batch.log_likelihoods(model.power * log_words)
            numpyro.factor("words", nn.logsumexp(joint, axis=-1).sum())
    else:
        with numpyro.plate("utterances", data.num_utterances):
            clusters = numpyro.sample("clusters", dist.Categorical(logits=log_weights))
        emit_words(data, model, log_words, clusters, observed)


def hdp_hmm(
    data: Dialogues,
    model: Model = MODELS["hdp-hmm"],
    truncation: int = 20,
    *,
    observed: bool = True,
    marginal: bool = False,
    batch_size: int | None = None,
) -> None:
    """Declare a sticky HDP-HMM of bags of words. The parameters are those of `dpmm`."""
    _check(data, model, truncation, observed, marginal, batch_size)
    weights = jnp.exp(stick_breaking(model, truncation))
    strength = hyperparameter(
        "transition_concentration",
        model.transition_concentration_prior,
        model.transition_concentration,
    )
    log_start = log_dirichlet("log_start", strength * weights)
    rows = strength * weights + model.stickiness * jnp.eye(truncation)
    log_transitions = log_dirichlet("log_transitions", jnp.tile(rows, (data.num_contexts, 1, 1)))
    log_words = word_distributions(data, model, truncation)

    if marginal:
        with minibatch(data, batch_size) as batch:
            chain = MarkovChain(log_start, log_transitions, batch.starts, batch.contexts)
            log_likelihoods = batch.log_likelihoods(model.power * log_words)
            numpyro.factor("words", chain.log_marginal(log_likelihoods))
    else:
        chain = MarkovChain(log_start, log_transitions, data.starts, data.contexts)
        emit_words(data, model, log_words, numpyro.sample("clusters", chain), observed)


def hyperparameter(
    name: str, prior: GammaPrior | None, fixed: float, shape: tuple[int, ...] = ()
) -> Float[Array, " *shape"]:
    """Draw a hyperparameter from its prior, or hold it fixed if it has none."""
    if prior is None:
        return jnp.full(shape, fixed)
    return jnp.asarray(numpyro.sample(name, dist.Gamma(*prior).expand(shape).to_event()))


def log_dirichlet(
    name: str, pseudo_counts: Float[Array, "*batch size"], sizes: tuple[int, ...] | None = None
) -> Float[Array, "*batch size"]:
    """Draw log-probability vectors along the last axis, as one site."""
    prior = LogDirichlet(jnp.maximum(pseudo_counts, _LEAST_PSEUDO_COUNT), sizes)
    return jnp.asarray(numpyro.sample(name, prior.to_event()))


def stick_breaking(model: Model, truncation: int) -> Float[Array, " cluster"]:
    """Draw log-weights from GEM(α): each break takes a Beta(1, α) share of what is left."""
    concentration = hyperparameter("concentration", model.concentration_prior, model.concentration)
    breaks = log_dirichlet(
        "log_breaks", jnp.tile(jnp.array([1, concentration]), (truncation - 1, 1))
    )
    return jnp.asarray(numpyro.deterministic("log_weights", break_stick(*breaks.T)))


def word_distributions(
    data: Dialogues, model: Model, truncation: int
) -> Float[Array, "cluster word"]:
    """Draw each cluster's log-probabilities over the words of each view."""
    smoothing = hyperparameter(
        "smoothing", model.smoothing_prior, model.smoothing, (data.num_views,)
    )
    pseudo_counts = model.power * smoothing[data.views] * base_measure(model, data)
    view_sizes = tuple(np.bincount(data.views).tolist())
    return log_dirichlet("log_words", jnp.tile(pseudo_counts, (truncation, 1)), view_sizes)


def emit_words(
    data: Dialogues,
    model: Model,
    log_words: Float[Array, "cluster word"],
    clusters: Int[Array, " utterance"],
    observed: bool,
) -> None:
    """Draw or observe every token, given the cluster of its utterance. Pins are observed too."""
    views = data.views[data.tokens]
    first, end = np.searchsorted(data.views, views), np.searchsorted(data.views, views, "right")
    words = Words(log_words, clusters[data.token_utterances], first, end - 1)
    with numpyro.handlers.scale(scale=model.power):
        numpyro.sample("words", words, obs=data.tokens if observed else None)
    pinned = data.pins != FREE
    if observed and pinned.any():
        numpyro.factor("pins", jnp.log(jnp.all(clusters[pinned] == data.pins[pinned])))


def _check(
    data: Dialogues,
    model: Model,
    truncation: int,
    observed: bool,
    marginal: bool,
    batch_size: int | None,
) -> None:
    if not model.exact:
        raise InputError("The paper's rules have no joint distribution. Use dpmm, hdp-hmm or acts.")
    if truncation < (least := max(2, data.pins.max() + 1)):
        raise InputError(f"truncation must be at least {least}, not {truncation}.")
    if marginal and not observed:
        raise InputError("Simulating words needs their clusters: leave out marginal=True.")
    if batch_size is not None and not marginal:
        raise InputError("Minibatches need the clusters summed out: pass marginal=True.")
