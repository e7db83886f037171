"""The mixtures and the HDP-HMM as NumPyro programs, truncated to a number of clusters.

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
from dialact.models.catalogue import MODELS
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.models.model import ExactModel, Model
from dialact.models.priors.hierarchical import Franchise, HierarchicalProcess
from dialact.models.sequences import MarkovChain, Words
from dialact.models.sites import hyperparameter, log_dirichlet, word_distributions

__all__ = [
    "dpmm",
    "emit_words",
    "hdp_hmm",
    "log_dirichlet",
    "mixture",
    "stick_breaking",
    "word_distributions",
]


def mixture(
    data: Dialogues,
    model: Model = MODELS["dpmm"],
    truncation: int = 20,
    *,
    observed: bool = True,
    marginal: bool = False,
    batch_size: int | None = None,
) -> None:
    """Declare a mixture of bags of words, whose weights have the prior of `model`.

    Parameters
    ----------
    data
        The dialogues.
    model
        The prior, such as ``MODELS["pitman-yor"]``, with its hyperparameters.
    truncation
        The number of sticks.
    observed
        False to simulate the site ``words``. Of `data`, only the shape is then used.
    marginal
        True to sum out the site ``clusters`` given the observed words, as NUTS and SVI need.
    batch_size
        With `marginal`, estimate the likelihood from a random batch of this many utterances.
    """
    _check(data, truncation, observed, marginal, batch_size)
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


dpmm = mixture
"""Under its default model, `mixture` is the Dirichlet process mixture."""


def hdp_hmm(
    data: Dialogues,
    model: Model = MODELS["hdp-hmm"],
    truncation: int = 20,
    *,
    observed: bool = True,
    marginal: bool = False,
    batch_size: int | None = None,
) -> None:
    """Declare a sticky HDP-HMM of bags of words. The parameters are those of `mixture`."""
    _check(data, truncation, observed, marginal, batch_size)
    weights = jnp.exp(stick_breaking(model, truncation))
    if not isinstance(model, HierarchicalProcess):
        raise InputError("This model has no transitions. Its program is `mixture`.")
    alpha = hyperparameter(model, "transition_concentration")
    franchise = Franchise(None, alpha, model.stickiness)
    log_start = log_dirichlet("log_start", franchise.pseudo_count(weights))
    rows = franchise.pseudo_count(weights, jnp.eye(truncation))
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


def stick_breaking(model: Model, truncation: int) -> Float[Array, " cluster"]:
    """Draw the model's log-weights, as the site ``log_weights``."""
    if not isinstance(model, ExactModel):
        raise InputError("The paper's rules have no joint distribution. Use dpmm, hdp-hmm or acts.")
    return jnp.asarray(numpyro.deterministic("log_weights", model.sample_log_weights(truncation)))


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
    data: Dialogues, truncation: int, observed: bool, marginal: bool, batch_size: int | None
) -> None:
    data.check_truncation(truncation)
    if marginal and not observed:
        raise InputError("Simulating words needs their clusters: leave out marginal=True.")
    if batch_size is not None and not marginal:
        raise InputError("Minibatches need the clusters summed out: pass marginal=True.")
