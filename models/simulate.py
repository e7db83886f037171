"""Dialogues with known clusters, drawn in NumPy from the untruncated models."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.models.catalogue import GammaPrior, Model
from dialact.models.data import Dialogues
from dialact.models.emission import base_measure
from dialact.models.errors import InputError


class Simulation(NamedTuple):
    """Simulated dialogues, their true clusters, and the hyperparameters behind them."""

    data: Dialogues
    labels: Int[np.ndarray, " utterance"]
    hyper: dict[str, float]


def from_prior(rng: np.random.Generator, model: Model, like: Dialogues) -> Simulation:
    """Draw hyperparameters, clusters and words from a model's prior.

    The result has the dialogues, contexts and utterance lengths of `like`. A model's `power`
    tempers inference and is no part of its generative story.
    """
    hyper = draw_hyperparameters(rng, model, like.num_views)
    labels = prior_partition(rng, model, like, hyper)
    smoothing = np.array([hyper[name] for name in _smoothing_names(like.num_views)])
    pseudo_counts = smoothing[like.views] * base_measure(model, like)
    words = np.concatenate(
        [
            rng.dirichlet(pseudo_counts[like.views == view], labels.max() + 1).T
            for view in range(like.num_views)
        ]
    )
    return Simulation(emit(rng, like, labels, words), labels, hyper)


def draw_hyperparameters(
    rng: np.random.Generator, model: Model, num_views: int = 1
) -> dict[str, float]:
    """Draw each hyperparameter that has a prior, and give the others their fixed values."""

    def draw(prior: GammaPrior | None, fixed: float) -> float:
        return fixed if prior is None else rng.gamma(prior.shape) / prior.rate

    hyper = {"concentration": draw(model.concentration_prior, model.concentration)}
    if model.sequential:
        hyper["transition_concentration"] = draw(
            model.transition_concentration_prior, model.transition_concentration
        )
    for name in _smoothing_names(num_views):
        hyper[name] = draw(model.smoothing_prior, model.smoothing)
    return hyper


def _smoothing_names(num_views: int) -> list[str]:
    return ["smoothing"] if num_views == 1 else [f"smoothing_{v}" for v in range(num_views)]


def prior_partition(
    rng: np.random.Generator, model: Model, data: Dialogues, hyper: dict[str, float] | None = None
) -> Int[np.ndarray, " utterance"]:
    """Draw a partition of these dialogues from the prior, numbered in order of appearance.

    Without `hyper`, the concentrations are drawn from their own priors first.
    """
    if model.sequential and not model.exact:
        raise InputError("The paper's iHMM rule has no prior to draw from. Use hdp-hmm.")
    hyper = draw_hyperparameters(rng, model) if hyper is None else hyper
    if not model.sequential:
        return _chinese_restaurant(rng, data.num_utterances, hyper["concentration"])
    return _chinese_restaurant_franchise(
        rng, data, hyper["concentration"], hyper["transition_concentration"], model.stickiness
    )


def _chinese_restaurant(
    rng: np.random.Generator, size: int, concentration: float
) -> Int[np.ndarray, " utterance"]:
    """Seat customer i beside a uniformly chosen earlier one, or alone with odds α to i."""
    customers = np.arange(size)
    host = np.minimum(rng.random(size) * (customers + concentration), customers).astype(np.intp)
    table = np.cumsum(host == customers, dtype=np.int32) - 1
    while not np.array_equal(hosts_host := host[host], host):
        host = hosts_host
    return table[host]


def _chinese_restaurant_franchise(
    rng: np.random.Generator,
    data: Dialogues,
    concentration: float,
    transition_concentration: float,
    stickiness: float,
) -> Int[np.ndarray, " utterance"]:
    """Walk the HDP-HMM with its weights and transition rows integrated out.

    A transition copies an earlier one from its row, or stays put with weight κ, or with weight
    α asks the franchise, which in turn copies one of its earlier answers or opens a state.
    """
    rows: defaultdict[int, list[int]] = defaultdict(list)
    answers: list[int] = []
    labels = []
    state = num_states = 0
    num_contexts = data.num_contexts
    contexts = np.where(data.starts, -1, data.contexts).tolist()
    for context, uniform in zip(contexts, rng.random(len(contexts)).tolist(), strict=True):
        if context < 0:
            row, stay = rows[-1], 0.0
        else:
            row, stay = rows[state * num_contexts + context], stickiness
        seen = len(row)
        choice = uniform * (seen + stay + transition_concentration)
        if choice < seen:
            state = row[int(choice)]
        elif choice >= seen + stay:
            answer = int(rng.random() * (len(answers) + concentration))
            state = answers[answer] if answer < len(answers) else num_states
            num_states += state == num_states
            answers.append(state)
        row.append(state)
        labels.append(state)
    return np.array(labels, np.int32)


def walk(
    rng: np.random.Generator, like: Dialogues, weights: Float[np.ndarray, "row cluster"]
) -> Int[np.ndarray, " utterance"]:
    """Draw clusters from weights with the rows of `transition_counts`, or one row for a mixture."""
    size = weights.shape[1]
    cumulative = np.cumsum(weights, axis=1)
    rows = [row.data for row in cumulative / cumulative[:, -1:]]
    blocks = np.where(like.starts | (len(rows) == 1), 0, 1 + like.contexts * size).tolist()
    labels = []
    cluster = 0
    for block, uniform in zip(blocks, rng.random(len(blocks)).tolist(), strict=True):
        cluster = bisect_right(rows[block + cluster if block else 0], uniform)
        labels.append(cluster)
    return np.array(labels, np.int32)


def emit(
    rng: np.random.Generator,
    like: Dialogues,
    labels: Int[np.ndarray, " utterance"],
    word_probabilities: Float[np.ndarray, "word cluster"],
) -> Dialogues:
    """Replace each token of `like` by a word of the same view from its utterance's cluster."""
    # End to end, every distribution of every cluster is one stretch of a single cumulative sum.
    cumulative = np.append(0, np.cumsum(word_probabilities.T, dtype=float))
    edges = np.searchsorted(like.views, np.arange(like.num_views + 1))
    views = like.views[like.tokens]
    origin = labels[like.token_utterances].astype(np.int64) * like.num_words
    first, end = origin + edges[views], origin + edges[views + 1]
    points = rng.uniform(cumulative[first], cumulative[end])
    words = np.minimum(np.searchsorted(cumulative, points, "right"), end) - 1 - origin
    return with_words(like, words)


def with_words(like: Dialogues, words: Int[np.ndarray, " token"]) -> Dialogues:
    """Put simulated words in place of the tokens of `like`, sorted within each utterance."""
    keys = like.token_utterances.astype(np.int64) * like.num_words + np.asarray(words)
    return replace(like, tokens=(np.sort(keys) % like.num_words).astype(np.int32))


def separated(
    rng: np.random.Generator,
    num_clusters: int,
    *,
    sequential: bool = False,
    num_dialogues: int = 100,
    dialogue_length: int = 20,
    utterance_length: float = 8,
    words_per_cluster: int = 10,
    overlap: float = 0.1,
) -> Simulation:
    """Simulate a given number of clusters that are about equally common and easy to tell apart.

    Parameters
    ----------
    rng
        The source of randomness.
    num_clusters
        How many clusters there are.
    sequential
        Whether clusters follow a Markov chain, each with three favourite successors.
    num_dialogues, dialogue_length
        How many dialogues there are, and how many utterances each has.
    utterance_length
        The mean number of tokens in an utterance. Each has at least one.
    words_per_cluster
        How many words each cluster has to itself.
    overlap
        The share of tokens that come from the whole vocabulary instead.
    """
    steps = rng.integers(num_clusters, size=(num_dialogues, dialogue_length))
    if sequential:
        # Steps around a ring keep every cluster equally common.
        favoured = (rng.random(steps.shape) < 0.8) & (np.arange(dialogue_length) > 0)
        steps = np.cumsum(np.where(favoured, rng.integers(1, 4, steps.shape), steps), axis=1)
    labels = (steps.ravel() % num_clusters).astype(np.int32)

    num_words = num_clusters * words_per_cluster
    own = np.repeat(np.eye(num_clusters), words_per_cluster, axis=0)
    own *= rng.dirichlet(np.full(words_per_cluster, 2.0), num_clusters).reshape(-1, 1)
    lengths = 1 + rng.poisson(utterance_length - 1, (len(labels), 1))
    shape = Dialogues.from_counts(lengths, np.full(num_dialogues, dialogue_length))
    shape = replace(shape, views=np.zeros(num_words, np.int32))
    data = emit(rng, shape, labels, (1 - overlap) * own + overlap / num_words)
    return Simulation(data, np.unique(labels, return_inverse=True)[1].astype(np.int32), {})
