"""What a fitted partition says of new dialogues, whichever method found it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.hmm.parameters import (
    Counts,
    Parameters,
    pinned_states,
    word_probabilities,
)
from dialact.inference.hmm.sharding import ShardedData
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure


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
    model = model.at_traces(hyper, train.num_views)
    words, transitions = Counts.of(model, train, states, num_states)
    if model.sequential:
        unseen_rows = max(0, num_contexts - train.num_contexts) * num_states
        transitions = np.pad(transitions, ((0, unseen_rows), (0, 0)))
    smoothing = model.smoothing[train.views] * base_measure(model, train)
    return Counts(words + smoothing[:, None], model.predictive(transitions))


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


def log_predictives(
    model: Model,
    train: Dialogues,
    partitions: Sequence[tuple[Int[np.ndarray, " utterance"], Mapping[str, float]]],
    new: Dialogues,
) -> Float[np.ndarray, "partition new_dialogue"]:
    """Return the log-probability of each new dialogue's tokens, with its states summed out.

    It has a row for each pair of states and hyperparameters. The likelihood is never tempered,
    and the pins of `new` are ignored.
    """
    num_states = max(int(states.max()) for states, _ in partitions) + 2
    sharded = ShardedData(
        replace(new, pins=np.full_like(new.pins, FREE)), model.sequential, num_states
    )
    means = (
        posterior_mean(model, train, states, hyper, new.num_contexts, num_states)
        for states, hyper in partitions
    )
    return np.array(
        [np.bincount(new.dialogue_ids, sharded.log_likelihoods(mean)) for mean in means]
    )
