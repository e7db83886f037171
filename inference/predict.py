"""What a fitted partition says of new dialogues, whichever method found it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int
from scipy.special import digamma

from dialact.inference.hmm.parameters import (
    Counts,
    Parameters,
    pinned_states,
    read_hyperparameters,
    transition_pseudo_counts,
    word_probabilities,
)
from dialact.inference.hmm.sharding import Passes
from dialact.inference.hyperparameters import Hyperparameters
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure


def global_weights(
    model: Model, hyper: Hyperparameters, transitions: Float[np.ndarray, "row state"]
) -> Float[np.ndarray, " state"]:
    """Estimate the HDP-HMM's ``β``, with the mass of all unseen states last.

    This is the fixed point of ``β ∝ (E[tables | β], γ)``.
    """
    rows, states = np.nonzero(transitions)
    counts, num_states = transitions[rows, states], transitions.shape[1]
    sticky = model.stickiness * ((rows > 0) & ((rows - 1) % num_states == states))
    weights = np.full(num_states, 1 / (len(np.unique(states)) + 1))
    for _ in range(10):
        shared = hyper.transition_concentration * weights[states]
        tables = shared * (digamma(shared + sticky + counts) - digamma(shared + sticky))
        weights = np.bincount(states, tables, num_states).astype(float)
        weights[-1] = hyper.concentration
        weights /= weights.sum()
    return weights


def posterior_counts(
    model: Model,
    train: Dialogues,
    states: Int[np.ndarray, " utterance"],
    hyper: Mapping[str, float],
    num_contexts: int = 1,
    num_states: int | None = None,
) -> Counts:
    """Return the untempered Dirichlet parameters of words and transitions, given a partition.

    One more state, the last, has no counts and stands for every cluster not seen in `train`.
    A larger `num_states` puts states of weight zero before it.
    """
    states = states.astype(np.int32)
    num_states = num_states or int(states.max()) + 2
    values = read_hyperparameters(model, train.num_views, hyper)
    words, transitions = Counts.of(model, train, states, num_states)
    if model.sequential:
        unseen_rows = max(0, num_contexts - train.num_contexts) * num_states
        transitions = np.pad(transitions, ((0, unseen_rows), (0, 0)))
    if model.sequential and model.exact:
        weights = global_weights(model, values, transitions)
        prior = transition_pseudo_counts(model, values, weights, len(transitions))
    else:
        floor = model.transition_floor if model.sequential else 0.0
        prior = np.where(np.bincount(states, minlength=num_states) > 0, floor, 0.0)
        prior[-1] = values.concentration
    smoothing = values.smoothing[train.views] * base_measure(model, train)
    return Counts(words + smoothing[:, None], transitions + prior)


def posterior_mean(
    model: Model,
    train: Dialogues,
    states: Int[np.ndarray, " utterance"],
    hyper: Mapping[str, float],
    num_contexts: int = 1,
    num_states: int | None = None,
) -> Parameters:
    """Return the means of the Dirichlets of `posterior_counts`."""
    words, rows = posterior_counts(model, train, states, hyper, num_contexts, num_states)
    with np.errstate(divide="ignore"):  # A number that no utterance has is a state of weight 0.
        return Parameters(
            np.log(word_probabilities(train.views, words)),
            np.log(rows / rows.sum(axis=1, keepdims=True)),
            pinned_states(train, states),
        )


def state_probabilities(
    model: Model,
    train: Dialogues,
    states: Int[np.ndarray, " utterance"],
    hyper: Mapping[str, float],
    new: Dialogues,
) -> Float[np.ndarray, "new_utterance state+1"]:
    """Return each new utterance's probability of each state, given its whole dialogue.

    Parameters
    ----------
    model
        The model that was fitted. Its power tempers the likelihood here too.
    train, states
        The fitted dialogues and their partition.
    hyper
        Hyperparameters by their names in a trace. Missing ones are the model's.
    new
        Dialogues in the same vocabulary. A pin means the state that has that pin in `train`.

    Returns
    -------
    probabilities
        A column for each state, and a last one for a cluster that was not seen before.
    """
    mean = posterior_mean(model, train, states, hyper, new.num_contexts)
    passes = Passes(new, model.sequential, mean.log_words.shape[1])
    return passes.marginals(mean._replace(log_words=model.power * mean.log_words))


def log_predictive(
    model: Model,
    train: Dialogues,
    states: Int[np.ndarray, " utterance"],
    hyper: Mapping[str, float],
    new: Dialogues,
) -> Float[np.ndarray, " new_dialogue"]:
    """Return the log-probability of each new dialogue's tokens, with its states summed out.

    The arguments are those of `state_probabilities`. The likelihood is never tempered, and the
    pins of `new` are ignored.
    """
    return np.asarray(log_predictives(model, train, [(states, hyper)], new)[0])


def log_predictives(
    model: Model,
    train: Dialogues,
    partitions: Sequence[tuple[Int[np.ndarray, " utterance"], Mapping[str, float]]],
    new: Dialogues,
) -> Float[np.ndarray, "partition new_dialogue"]:
    """Return `log_predictive` under each pair of states and hyperparameters, in one layout."""
    num_states = max(int(states.max()) for states, _ in partitions) + 2
    passes = Passes(replace(new, pins=np.full_like(new.pins, FREE)), model.sequential, num_states)
    means = (
        posterior_mean(model, train, states, hyper, new.num_contexts, num_states)
        for states, hyper in partitions
    )
    return np.array([np.bincount(new.dialogue_ids, passes.log_likelihoods(mean)) for mean in means])
