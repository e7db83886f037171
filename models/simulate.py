"""Dialogues with known clusters, drawn in NumPy from the untruncated models."""

from bisect import bisect_right
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.models.counts import first_words
from dialact.models.data import Dialogues
from dialact.models.emission import base_measure
from dialact.models.model import Model
from dialact.models.transitions import START, row_of


class Simulation(NamedTuple):
    """Simulated dialogues, their true clusters, and the hyperparameters that were drawn."""

    data: Dialogues
    labels: Int[np.ndarray, " utterance"]
    hyper: dict[str, float]


def from_prior(rng: np.random.Generator, model: Model, like: Dialogues) -> Simulation:
    """Draw hyperparameters, clusters and words from a model's prior.

    The result has the dialogues, contexts and utterance lengths of `like`. A model's `power`
    tempers inference and is no part of its generative story.
    """
    drawn = draw_hyperparameters(rng, model, like.num_views)
    labels = drawn.draw_partition(rng, like)
    pseudo_counts = drawn.smoothing[like.views] * base_measure(model, like)
    words = np.concatenate(
        [
            rng.dirichlet(pseudo_counts[like.views == view], labels.max() + 1).T
            for view in range(like.num_views)
        ]
    )
    return Simulation(emit(rng, like, labels, words), labels, drawn.traces())


def draw_hyperparameters(rng: np.random.Generator, model: Model, num_views: int = 1) -> Model:
    """Return the model at a draw of each hyperparameter that has a prior."""
    values = {
        name: prior.draw(rng, num_views if name == "smoothing" else None)
        for name, prior in model.inferred.items()
    }
    return model.with_views(num_views).at(**values)


def prior_partition(
    rng: np.random.Generator, model: Model, data: Dialogues
) -> Int[np.ndarray, " utterance"]:
    """Draw hyperparameters, and then a partition of these dialogues, from the prior."""
    return draw_hyperparameters(rng, model).draw_partition(rng, data)


def walk(
    rng: np.random.Generator, like: Dialogues, weights: Float[np.ndarray, "row cluster"]
) -> Int[np.ndarray, " utterance"]:
    """Draw clusters from weights with the rows of `transition_counts`, or one row for a mixture."""
    size = weights.shape[1]
    cumulative = np.cumsum(weights, axis=1)
    rows = [row.data for row in cumulative / cumulative[:, -1:]]
    blocks = np.where(like.starts | (len(rows) == 1), START, row_of(like.contexts, 0, size))
    labels = []
    cluster = 0
    for block, uniform in zip(blocks.tolist(), rng.random(len(blocks)).tolist(), strict=True):
        cluster = bisect_right(rows[START if block == START else block + cluster], uniform)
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
    edges = np.append(first_words(like.views), like.num_words)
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
