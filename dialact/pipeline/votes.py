"""What the posterior draws say of each utterance, fitted or new.

In a draw, each cluster votes for the act that most of its members have. An act's probability is
its share of the votes, which is what ``confidence`` means in a fit and in a prediction alike.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from dialact.evaluation.metrics import contingency
from dialact.models.catalogue import MODELS
from dialact.models.counts import word_counts
from dialact.models.data import Dialogues
from dialact.pipeline.view import FitView

NUM_DRAWS = 16
"""New dialogues are weighed under this many draws."""

MAX_CLUSTERS = 2048
"""Fewer draws are used where they would have more clusters than this in all."""

_CROOK_STAND_IN = MODELS["dpmm"].fixed(concentration=1.0, smoothing=0.01)
"""Crook's dishes follow their tables' word counts, as a mixture's do under a weak prior."""


def chosen_draws(fit: FitView) -> Int[np.ndarray, "draw utterance"]:
    """Return a few partitions of the fit's utterances, spread evenly over the chains."""
    return whole_draws(fit)[:, fit.problem.side.places]


def whole_draws(fit: FitView) -> Int[np.ndarray, "draw utterance"]:
    """Return the `chosen_draws` with every speaker's utterances, even in a fit of one side."""
    draws = fit.solution.draws.leading_partitions.reshape(-1, len(fit.problem.corpus))
    count = np.clip(MAX_CLUSTERS // (int(draws.max()) + 1), 1, min(NUM_DRAWS, len(draws)))
    return np.asarray(draws[((np.arange(count) + 0.5) * len(draws) / count).astype(int)], np.int32)


def one_hot(codes: Int[np.ndarray, " row"], width: int | None = None) -> sparse.csr_array:
    """Return a matrix with a 1 in each row at its code, or nothing where that is negative."""
    has_code = codes >= 0
    pointers = np.append(0, np.cumsum(has_code))
    contents = (np.ones(pointers[-1], np.float32), codes[has_code], pointers)
    return sparse.csr_array(contents, shape=(len(codes), width or int(codes.max()) + 1))


def majorities(
    draw: Int[np.ndarray, " utterance"], acts: Int[np.ndarray, " utterance"], width: int = 0
) -> Int[np.ndarray, " cluster"]:
    """Return the act that each cluster of a draw votes for, or -1 if no member has an act."""
    table = contingency(draw, acts)
    best = np.where(table.sum(axis=1) > 0, table.argmax(axis=1), -1)
    return np.pad(best, (0, max(width - len(best), 0)), constant_values=-1)


def fitted_votes(
    fit: FitView, agreement: Float[np.ndarray, " utterance"]
) -> Float[np.ndarray, "utterance act"]:
    """Return each discovered act's share of the votes, in input order.

    The share of a row's own act is its `agreement`. Any remainder is for a cluster of its own.
    """
    acts, rows = fit.act_of_state[fit.states], np.arange(len(fit.corpus))
    draws = fit.draws.leading_partitions.reshape(-1, len(rows))
    shares = np.zeros((len(rows), fit.grouping.num_acts), np.float32)
    for draw in draws:
        shares[rows, majorities(draw, acts)[draw]] += 1 / len(draws)
    own = fit.corpus.in_dialogue_order(agreement)
    shares[rows, acts] = 0
    # Ties between two acts may have been broken the other way in `agreement`.
    shares *= np.minimum(1, (1 - own) / np.maximum(shares.sum(axis=1), 1e-9))[:, None]
    shares[rows, acts] = own
    return fit.corpus.in_input_order(shares)


def cluster_probabilities(
    fit: FitView, draws: Int[np.ndarray, "draw utterance"], new: Dialogues
) -> Iterator[Float[np.ndarray, "new_utterance cluster"]]:
    """Yield each new utterance's probability of each cluster of a draw, given its dialogue.

    What a row lacks of 1 is the probability of a cluster that the draw does not have.
    """
    data = fit.problem.data
    new = replace(new, views=data.views)
    if fit.settings.model == "kmeans":
        for draw in draws:
            yield one_hot(nearest_centroids(data, draw, new), int(draw.max()) + 1).toarray()
        return
    from dialact.inference.hmm.sharding import ShardedData
    from dialact.inference.predict import posterior_mean

    model, warmup = fit.model or _CROOK_STAND_IN, fit.draws.num_warmup
    means = {name: float(trace[:, warmup:].mean()) for name, trace in fit.draws.trace.items()}
    num_states = int(draws.max()) + 2
    sharded = ShardedData(new, model.sequential, num_states)
    for draw in draws:
        mean = posterior_mean(model, data, draw, means, new.num_contexts, num_states)
        tempered = mean._replace(log_words=model.power * mean.log_words)
        yield sharded.marginals(tempered)[:, : draw.max() + 1]


def nearest_centroids(
    data: Dialogues, clusters: Int[np.ndarray, " utterance"], new: Dialogues
) -> Int[np.ndarray, " new_utterance"]:
    """Return the cluster of K-means that each new utterance falls in."""
    sizes = np.bincount(clusters)
    centroids = word_counts(data, clusters, len(sizes)) / sizes
    return np.asarray((new.counts() @ centroids - np.square(centroids).sum(axis=0) / 2).argmax(1))
