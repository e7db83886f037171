"""The part of a fit that naming its acts never changes: its draws and its states."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Self

import numpy as np
from jaxtyping import Int

from dialact.evaluation.partitions import PartitionSummary, confidence, summarise
from dialact.evaluation.partitions.summary import summary_of
from dialact.inference.act_tree import ActTree, build_tree
from dialact.inference.draws import Draws
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A method's draws, and the partition into states that sums them up.

    Attributes
    ----------
    partition
        The states, in dialogue order, with their confidence and credible ball.
    tree
        The act tree, where it has been built already. A saved one is never rebuilt, since a
        later version might build another.
    """

    inference: Inference
    partition: PartitionSummary
    tree: ActTree | None = None

    @classmethod
    def of(cls, problem: Problem, inference: Inference) -> Self:
        """Sum up a method's draws."""
        draws, tree = inference.draws(), None
        partition = summary_partition(problem, draws)
        if problem.settings.model == "acts":
            partition = unlumped(partition, draws.leading_partitions)
            tree = build_tree(
                problem.data, partition.labels, view_names(problem), draws.leading_partitions
            )
        return cls(inference, partition, tree)

    @cached_property
    def draws(self) -> Draws:
        """Every sweep's statistics, and the kept partitions."""
        return self.inference.draws()


def view_names(problem: Problem) -> tuple[str, ...]:
    """Return the names of the data's views, which counts do not have."""
    return tuple(problem.encoder.views) if problem.encoder else ()


def summary_partition(problem: Problem, draws: Draws) -> PartitionSummary:
    """Return the consensus of all chains or, for K-means, the best of its starts."""
    if problem.settings.model != "kmeans":
        return summarise(draws.leading_partitions, problem.data.pins)
    best = summarise(draws.partitions[[draws.trace["log_joint"][:, -1].argmax()]])
    return replace(best, confidence=confidence(draws.partitions, best.labels))


def unlumped(
    consensus: PartitionSummary, partitions: Int[np.ndarray, "chain kept utterance"]
) -> PartitionSummary:
    """Return the consensus, unless it is mostly one state that no draw resembles.

    Where the draws all have structure but agree on little, one state for nearly everything is the
    least far from them. The last draw of the chain that is nearest to the others is of more use.
    """
    lasts = partitions[:, -1].astype(np.int32)
    largest = np.bincount(consensus.labels).max()
    usual = np.median([np.bincount(draw).max() for draw in lasts])
    if largest <= max(2 / 3 * len(consensus.labels), 3 * usual):
        return consensus
    return min((summary_of(partitions, draw) for draw in lasts), key=attrgetter("expected_loss"))
