"""The part of a fit that naming its acts never changes: its input, draws and states."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.evaluation.datatree import to_datatree
from dialact.evaluation.metrics import MISSING
from dialact.evaluation.partitions import PartitionSummary, confidence, summarise
from dialact.inference.act_tree import ActTree, build_tree
from dialact.inference.draws import Draws
from dialact.models.catalogue import Model
from dialact.models.data import FREE
from dialact.models.errors import InputError
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem

if TYPE_CHECKING:
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Problem):
    """A problem, its draws, and the partition into states that sums them up.

    Attributes
    ----------
    partition
        The states, in dialogue order, with their confidence and credible ball.
    known_tree
        The act tree, where it has been built already. A saved one is never rebuilt, since a
        later version might build another.
    """

    inference: Inference
    partition: PartitionSummary
    known_tree: ActTree | None = None

    @cached_property
    def draws(self) -> Draws:
        """Every sweep's statistics, and the kept partitions."""
        return self.inference.draws()

    @cached_property
    def idata(self) -> "DataTree":
        """The traces as an ArviZ DataTree. Its ``num_clusters`` counts states, not acts."""
        settings = self.settings
        return to_datatree(self.draws, {"model": settings.model, "method": settings.algorithm})

    @cached_property
    def tree(self) -> ActTree:
        """The order in which the states merge into ever coarser acts."""
        return self.known_tree or build_tree(self.data, self.states)

    @property
    def states(self) -> Int[np.ndarray, " utterance"]:
        """Each utterance's state, in dialogue order."""
        return self.partition.labels

    @property
    def num_states(self) -> int:
        """The number of states in the summary partition."""
        return int(self.states.max()) + 1

    @property
    def truncation(self) -> int | None:
        """The truncation level that was used, for the methods that have one."""
        return self.inference.truncation

    @property
    def interrupted(self) -> bool:
        """Whether sampling was stopped before its last sweep."""
        run = self.inference.run
        return run is not None and run.num_sweeps < self.settings.sweeps

    @cached_property
    def reference(self) -> Int[np.ndarray, " utterance"] | None:
        """The label codes to score against, in input order: -1 where missing or pinned."""
        if self.corpus.reference is None:
            return None
        pinned = self.corpus.in_input_order(self.data.pins != FREE)
        reference = np.where(pinned, MISSING, self.corpus.reference)
        return reference if np.any(reference != MISSING) else None

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out of the input, or decided for the user."""
        return self.corpus.notes + (self.encoder.notes if self.encoder else ())

    def checks(self, **options: Any) -> pd.DataFrame:
        """Tabulate posterior predictive checks. See `evaluation.checks.replicates.predictive_checks`."""
        from dialact.evaluation.checks.replicates import check_table, predictive_checks

        return check_table(predictive_checks(self._generative, self.data, self.draws, **options))

    def log_likelihood(self, **options: Any) -> "DataTree":
        """Return pointwise log-likelihoods for ArviZ's ``loo`` and ``compare``.

        See `evaluation.checks.pointwise.log_likelihood_tree`.
        """
        from dialact.evaluation.checks.pointwise import log_likelihood_tree

        return log_likelihood_tree(self._generative, self.data, self.draws, **options)

    @property
    def _generative(self) -> Model:
        if self.model is None:
            raise InputError(f"{self.settings.model} has no posterior to predict from.")
        return self.model


def summary_partition(problem: Problem, draws: Draws) -> PartitionSummary:
    """Return the consensus of all chains or, for K-means, the best of its starts."""
    if problem.settings.model != "kmeans":
        return summarise(draws.partitions, problem.data.pins)
    best = summarise(draws.partitions[[draws.trace["log_joint"][:, -1].argmax()]])
    return replace(best, confidence=confidence(draws.partitions, best.labels))
