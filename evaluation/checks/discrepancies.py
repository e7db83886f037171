"""The statistics of the predictive checks. Each tests one assumption of the models."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from dialact.models.data import Dialogues
from dialact.models.information import total_information


class Discrepancy(NamedTuple):
    """A statistic, and what it means when the corpus and its replicates differ in it."""

    name: str
    meaning: str
    measure: Callable[..., float]


def distinct_utterances(data: Dialogues) -> float:
    """Return the number of different bags of words, for each utterance."""
    # Sums of random 64-bit codes ignore word order, and practically never collide.
    codes = np.random.default_rng(0).integers(2**64, size=data.num_words, dtype=np.uint64)
    totals = np.append(np.uint64(0), np.cumsum(codes[data.tokens]))
    return len(np.unique(np.diff(totals[data.offsets]))) / data.num_utterances


def repeats_in_utterance(data: Dialogues) -> float:
    """Return the share of tokens that repeat a word of their own utterance."""
    return float((len(data.tokens) - data.counts().nnz) / max(1, len(data.tokens)))


def echoes(data: Dialogues) -> float:
    """Return the share of an utterance's words that the one before it had too."""
    used = data.counts() > 0
    following = np.flatnonzero(~data.starts)
    return float(used[following].multiply(used[following - 1]).sum() / max(1, used[following].nnz))


def dialogue_vocabulary(data: Dialogues) -> float:
    """Return the mean number of different words in a dialogue."""
    pairs = data.dialogue_ids[data.token_utterances].astype(np.int64) * data.num_words + data.tokens
    return (np.count_nonzero(np.diff(np.sort(pairs), prepend=-1))) / data.num_dialogues


def next_cluster_information(data: Dialogues, labels: Int[np.ndarray, " utterance"]) -> float:
    """Return the mutual information between neighbouring clusters, in bits."""
    following = np.flatnonzero(~data.starts)
    before, after = labels[following - 1].astype(np.int64), labels[following]
    pairs = np.unique_counts(before * (int(labels.max()) + 1) + after).counts
    information = total_information(np.bincount(before), np.bincount(after), pairs)
    return information / max(1, len(following))


def returns(data: Dialogues, labels: Int[np.ndarray, " utterance"]) -> float:
    """Return the share of utterances that are in the cluster of the one two before."""
    same_dialogue = data.dialogue_ids[2:] == data.dialogue_ids[:-2]
    return float(np.sum(same_dialogue & (labels[2:] == labels[:-2])) / max(1, same_dialogue.sum()))


OF_WORDS = (
    Discrepancy(
        "distinct utterances",
        "Fewer than replicated: people use set phrases, which a bag of words cannot hold.",
        distinct_utterances,
    ),
    Discrepancy(
        "repeats in an utterance",
        "Fewer than replicated: an utterance says each word once. More: words come in bursts.",
        repeats_in_utterance,
    ),
    Discrepancy(
        "echoes of the last utterance",
        "More than replicated: speakers pick up each other's words, whatever the act.",
        echoes,
    ),
    Discrepancy(
        "words in a dialogue",
        "Fewer than replicated: dialogues have topics, and clusters may follow them.",
        dialogue_vocabulary,
    ),
)
"""Statistics of dialogues."""

OF_SEQUENCE = (
    Discrepancy(
        "information in the last cluster",
        "More than replicated: order matters, so an HMM suits better than a mixture.",
        next_cluster_information,
    ),
    Discrepancy(
        "returns after one utterance",
        "More than replicated: an act depends on more than the one before it.",
        returns,
    ),
)
"""Statistics of dialogues and their clusters."""
