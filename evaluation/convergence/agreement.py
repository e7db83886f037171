"""How far the chains agree on which utterances belong together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from jaxtyping import Int

from dialact.evaluation.metrics import contingency
from dialact.evaluation.partitions.distances import chain_distances
from dialact.inference.act_tree import build_tree
from dialact.inference.draws import Draws
from dialact.models.data import Dialogues

MAX_MATCHED = 256
"""Matching is cubic in the clusters, so only the largest take part."""

MAX_CHAINS = 8
"""The pairs to compare grow as the square of the chains, and this many give a steady mean."""


@dataclass(frozen=True)
class Agreement:
    """The mean likeness of two drawn partitions. It is None where there is no such pair.

    Attributes
    ----------
    distance_within, distance_across
        The variation of information, in bits, between draws of one chain and of different chains.
        Chains that have mixed make the two equal.
    matched_within, matched_across
        The same comparison as a `matched_share` of the utterances.
    kappa
        `matched_across`, corrected for chance.
    """

    distance_within: float | None
    distance_across: float | None
    matched_within: float | None
    matched_across: float | None
    kappa: float | None


@dataclass(frozen=True)
class ActAgreement:
    """What comes of merging states into acts separately in the last draw of each chain.

    Attributes
    ----------
    num_acts
        The number of acts in the fit.
    by_chain
        The default cut of each chain's own act tree.
    matched_across
        The mean `matched_share` of two chains' acts. None for a single chain.
    kappa
        The same, corrected for chance.
    """

    num_acts: int
    by_chain: tuple[int, ...]
    matched_across: float | None
    kappa: float | None


def matched_share(a: Int[np.ndarray, " utterance"], b: Int[np.ndarray, " utterance"]) -> float:
    """Return the share of utterances on which two partitions agree, once clusters are paired off.

    Each cluster has at most one partner, so one that is split in half loses half.
    """
    from scipy.optimize import linear_sum_assignment

    table = contingency(a.astype(np.int32), b.astype(np.int32))
    rows, columns = (np.argsort(-table.sum(axis))[:MAX_MATCHED] for axis in (1, 0))
    largest = table[rows][:, columns].toarray()
    return float(largest[linear_sum_assignment(largest, maximize=True)].sum() / len(a))


def chance_share(a: Int[np.ndarray, " utterance"], b: Int[np.ndarray, " utterance"]) -> float:
    """Return the `matched_share` of unrelated partitions with these sizes, paired off by size."""
    first, second = (-np.sort(-np.bincount(labels)) / len(labels) for labels in (a, b))
    return float(first[: len(second)] @ second[: len(first)])


def partition_agreement(draws: Draws) -> Agreement:
    """Compare the kept partitions within and across chains."""
    partitions = draws.partitions[:MAX_CHAINS]
    distances = chain_distances(partitions, per_chain=3)
    within = [matched_share(chain[0], chain[-1]) for chain in partitions if len(chain) > 1]
    across = _across(list(partitions[:, -1]))
    return Agreement(_mean(distances.within), _mean(distances.across), _mean(within), *across)


def act_agreement(
    data: Dialogues,
    draws: Draws,
    num_acts: int,
    views: Sequence[str] = (),
    labels: Int[np.ndarray, " utterance"] | None = None,
) -> ActAgreement:
    """Merge each chain's states into acts, and compare those.

    A chain's own act tree is cut at `num_acts`. Where a user has merged acts, pass their `labels`:
    each state then joins the act that most of its utterances have.
    """
    last = draws.partitions[:MAX_CHAINS, -1].astype(np.int32)
    trees = [build_tree(data, states, views) for states in last]
    acts = [
        tree.cut(min(num_acts, int(states.max()) + 1))[states]
        if labels is None
        else np.asarray(contingency(states, labels).argmax(axis=1))[states]
        for tree, states in zip(trees, last, strict=True)
    ]
    return ActAgreement(num_acts, tuple(int(t.num_acts) for t in trees), *_across(acts))


def _across(chains: list[Int[np.ndarray, " utterance"]]) -> tuple[float | None, float | None]:
    """Return the mean matched share of two chains, and its mean Cohen's kappa."""
    pairs = [(matched_share(*pair), chance_share(*pair)) for pair in combinations(chains, 2)]
    kappas = [(share - chance) / (1 - chance) if share < 1 else 1.0 for share, chance in pairs]
    return _mean([share for share, _ in pairs]), _mean(kappas)


def _mean(values: list[float] | np.ndarray) -> float | None:
    return float(np.mean(values)) if len(values) else None
