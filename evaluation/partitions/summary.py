"""The reported partition: one summary of all the draws, and how sure it is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.evaluation.partitions.consensus import least_expected_loss
from dialact.evaluation.partitions.overlaps import Ensemble, Overlaps
from dialact.models.data import FREE

_BALL_LEVEL = 0.95


class CredibleBall(NamedTuple):
    """The smallest ball around the summary that holds `level` of the draws.

    Attributes
    ----------
    level
        The share of the draws that it holds, at least.
    radius
        Its radius, as variation of information in bits.
    fewest_clusters, most_clusters
        The sizes of the coarsest and the finest draw inside it: the vertical bounds of Wade
        and Ghahramani.
    """

    level: float
    radius: float
    fewest_clusters: int
    most_clusters: int


@dataclass(frozen=True, eq=False)
class PartitionSummary:
    """The partition of least expected variation of information that the search found.

    Attributes
    ----------
    labels
        Each utterance's cluster, numbered from the largest.
    confidence
        The posterior probability that each utterance is in the right cluster: see `confidence`.
    expected_loss
        The mean variation of information between `labels` and the draws, in bits.
    ball
        How far from `labels` the draws lie.
    """

    labels: Int[np.ndarray, " utterance"]
    confidence: Float[np.ndarray, " utterance"]
    expected_loss: float
    ball: CredibleBall


def summarise(
    partitions: Int[np.ndarray, "chain kept utterance"],
    pins: Int[np.ndarray, " utterance"] | None = None,
) -> PartitionSummary:
    """Summarise the draws of all chains in one partition.

    Parameters
    ----------
    partitions
        The draws. How each numbers its clusters does not matter.
    pins
        The pins that the draws were made under. The summary keeps to them too.
    """
    ensemble = Ensemble(partitions)
    pinned = np.zeros(ensemble.num_utterances, bool) if pins is None else pins != FREE
    best = least_expected_loss(ensemble, pinned)
    return PartitionSummary(best.labels, _confidence(best), best.loss, _credible_ball(best))


def summary_of(
    partitions: Int[np.ndarray, "chain kept utterance"], labels: Int[np.ndarray, " utterance"]
) -> PartitionSummary:
    """Describe a partition that was chosen otherwise. Its clusters keep their numbers."""
    given = Overlaps.of(Ensemble(partitions), labels)
    return PartitionSummary(labels, _confidence(given), given.loss, _credible_ball(given))


def confidence(
    partitions: Int[np.ndarray, "chain kept utterance"], labels: Int[np.ndarray, " utterance"]
) -> Float[np.ndarray, " utterance"]:
    """Return the share of the draws that agree with each utterance's label.

    Each cluster of a draw stands for the label that most of its members have, so `labels` may
    be coarser than the draws: pass acts, and doubt between two states of one act does not count.
    """
    return _confidence(Overlaps.of(Ensemble(partitions), labels))


def _confidence(summary: Overlaps) -> Float[np.ndarray, " utterance"]:
    ensemble = summary.ensemble
    match, overlap = summary.matches()
    # A cluster of one always matches its own label. Count that only if it is reported alone too.
    match[(overlap == 1) & ((ensemble.sizes > 1) | (summary.sizes[match] > 1))] = -1
    votes = np.zeros(ensemble.num_utterances, np.int32)
    first_columns = np.searchsorted(ensemble.draw_of, np.arange(ensemble.num_draws))
    for draw, first in zip(ensemble.draws, first_columns, strict=True):
        votes += match[first:].take(draw) == summary.labels
    return votes / ensemble.num_draws


def _credible_ball(summary: Overlaps) -> CredibleBall:
    ensemble = summary.ensemble
    radius = np.quantile(summary.distances, _BALL_LEVEL, method="inverted_cdf")
    # Equally distant draws differ by rounding.
    inside = np.bincount(ensemble.draw_of[ensemble.sizes > 0])[summary.distances <= radius + 1e-9]
    return CredibleBall(_BALL_LEVEL, float(radius), int(inside.min()), int(inside.max()))
