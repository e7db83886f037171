"""From the sites of a NumPyro program to each utterance's cluster, and back.

These work for any program that has the sites ``log_words`` and either ``log_weights`` or both
``log_start`` and ``log_transitions``, in the shapes of `dialact.models.programs`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from dialact.inference.hmm.parameters import Parameters
from dialact.inference.hmm.sharding import ShardedData
from dialact.models.counts import relabel_by_size, word_counts
from dialact.models.data import FREE, Dialogues
from dialact.models.emission import base_measure, draw_log_words
from dialact.models.errors import InputError
from dialact.models.model import Model
from dialact.models.transitions import as_rows


class Decoded(NamedTuple):
    """What each draw of a program's parameters says of some dialogues.

    Attributes
    ----------
    probabilities
        Each utterance's cluster, given its whole dialogue. Their ``argmax`` decodes it.
    log_likelihood
        The log-probability of each dialogue's words, with its clusters summed out. It is never
        tempered, and ignores pins.
    """

    probabilities: Float[np.ndarray, "*draw utterance cluster"]
    log_likelihood: Float[np.ndarray, "*draw dialogue"]


def decode(data: Dialogues, samples: Mapping[str, Any], power: float = 1.0) -> Decoded:
    """Run forward-backward under one value of each site, or under many.

    Parameters
    ----------
    data
        Dialogues in the program's vocabulary, fitted or new.
    samples
        The sites. Any leading axes, such as chain and draw, are kept in the result.
    power
        The power of the likelihood, if the program tempers it.
    """
    sequential = "log_transitions" in samples
    names = ["log_words", *(["log_start", "log_transitions"] if sequential else ["log_weights"])]
    if missing := [name for name in names if name not in samples]:
        raise InputError(f"Decoding needs the site {missing[0]}.")
    sites = {name: np.asarray(samples[name]) for name in names}
    *shape, num_clusters, num_words = sites["log_words"].shape
    if num_words != data.num_words:
        raise InputError(f"log_words has {num_words:,} words, and the data {data.num_words:,}.")
    unpinned = replace(data, pins=np.full_like(data.pins, FREE))
    pinned, free = (ShardedData(each, sequential, num_clusters) for each in (data, unpinned))
    decoded = Decoded(
        np.empty((*shape, data.num_utterances, num_clusters), np.float32),
        np.empty((*shape, data.num_dialogues)),
    )
    for draw in np.ndindex(*shape):
        values = {name: site[draw] for name, site in sites.items()}
        decoded.probabilities[draw] = pinned.marginals(parameters_of(data, values, power))
        by_utterance = free.log_likelihoods(parameters_of(data, values))
        decoded.log_likelihood[draw] = np.bincount(data.dialogue_ids, by_utterance)
    return decoded


def parameters_of(
    data: Dialogues, sites: Mapping[str, np.ndarray], power: float = 1.0
) -> Parameters:
    """Gather one value of each site into what a pass over the corpus needs."""
    if "log_transitions" in sites:
        rows = as_rows(sites["log_start"], sites["log_transitions"])
    else:
        rows = sites["log_weights"][None]
    return Parameters(power * sites["log_words"].T, rows, np.arange(data.pins.max() + 1))


def as_sites(
    model: Model, data: Dialogues, samples: Mapping[str, Any], truncation: int, seed: int = 0
) -> dict[str, np.ndarray]:
    """Turn the samples of `GibbsKernel` into sites from which `Predictive` replicates the words.

    The collapsed sampler integrates out each cluster's words, so they are drawn here.
    """
    if "labels" not in samples:
        raise InputError("The samples have no labels. Run GibbsKernel with keep_labels=True.")
    rng, rows = np.random.default_rng(seed), []
    for draw, labels in enumerate(np.asarray(samples["labels"])):
        clusters = relabel_by_size(labels)
        if (used := int(clusters.max()) + 1) > truncation:
            raise InputError(f"A draw has {used} clusters, more than the truncation {truncation}.")
        traces = {name: values[draw] for name, values in samples.items() if name != "labels"}
        drawn = model.at_traces(traces, data.num_views)
        prior = drawn.smoothing[data.views] * base_measure(model, data)
        shapes = model.power * (prior[:, None] + word_counts(data, clusters, truncation))
        log_words = draw_log_words(rng, data.views, shapes)
        values = {name: getattr(drawn, name) for name in model.inferred}
        rows.append(values | {"clusters": clusters, "log_words": log_words.T})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
