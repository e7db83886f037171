"""A finished fit, and all that can be done with one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.describe import Act, describe_acts
from dialact.evaluation import metrics
from dialact.evaluation.convergence.agreement import act_agreement
from dialact.evaluation.convergence.verdict import Diagnosis, diagnose
from dialact.evaluation.partitions import summary
from dialact.files import PathLike
from dialact.inference.act_tree import build_tree
from dialact.inference.draws import Draws
from dialact.inference.running.executors import ExecutorLike
from dialact.pipeline.grouping import ActKey, EditedActs, Grouping, pinned_names
from dialact.pipeline.methods import Execution, Inference, infer, lengthened
from dialact.pipeline.prediction import Prediction, assignment_table, predict
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import whole_number
from dialact.pipeline.solution import Solution, summary_partition
from dialact.pipeline.summary import Summary, counted, summarise_fit
from dialact.store import folders

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _figure(name: str, description: str) -> Callable[..., "Figure"]:
    """Make a method of a function in `dialact.plots`, which is slow to import."""

    def method(fit: "Fit", **options: Any) -> "Figure":
        figure: Figure = getattr(import_module("dialact.plots"), name)(fit, **options)
        return figure

    method.__name__, method.__doc__ = name, f"Plot {description}. See `dialact.plots.{name}`."
    return method


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Solution):
    """The acts of a corpus, and the draws behind them. Get one from `dialact.fit`.

    The sampler finds *states*. *Acts* are groups of states: under the model ``acts``, the default
    cut of the act tree, and under the others the states themselves. A fit never changes: `cut`,
    `merge`, `rename` and `extend` return a new one.

    Attributes
    ----------
    confidence
        The share of the draws that agree with each utterance's act, in input order.
    """

    grouping: Grouping
    confidence: Float[np.ndarray, " utterance"]

    @classmethod
    def of(cls, problem: Problem, inference: Inference, edited: EditedActs | None = None) -> Self:
        """Sum up a method's draws. After a longer run, the acts that a user `edited` are kept."""
        draws = inference.draws()
        partition = summary_partition(problem, draws)
        states, tree = partition.labels, None
        if problem.settings.model == "acts":
            tree = build_tree(problem.data, states)
        if edited is not None:
            grouping = edited.regroup(states, problem.data.pins)
        else:
            groups = tree.cut(tree.num_acts) if tree else np.arange(states.max() + 1)
            names = pinned_names(groups[states], problem.data.pins, problem.pin_names)
            grouping = Grouping.by_size(groups, states, names, edited=False)
        return cls(
            **problem.parts(),
            inference=inference,
            partition=partition,
            known_tree=tree,
            grouping=grouping,
            confidence=problem.corpus.in_input_order(_confidence(draws, partition, grouping)),
        )

    @property
    def num_acts(self) -> int:
        """The number of acts."""
        return self.grouping.num_acts

    @property
    def act_of_state(self) -> Int[np.ndarray, " state"]:
        """The act that each state belongs to."""
        return self.grouping.act_of_state

    @cached_property
    def labels(self) -> Int[np.ndarray, " utterance"]:
        """Each utterance's act, in input order. Act 0 is the largest."""
        return self.corpus.in_input_order(self.act_of_state[self.states])

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each act: its number, until it is given one."""
        return self.grouping.names

    @property
    def assignments(self) -> pd.DataFrame:
        """The input's rows, with their exact text, and ``cluster`` and ``confidence``."""
        return assignment_table(self.corpus, self.labels, self.confidence, self.names)

    @cached_property
    def acts(self) -> tuple[Act, ...]:
        """Each act's words, examples, speakers and neighbours."""
        return describe_acts(self.corpus, self.labels, self.confidence, self.names, self.data)

    @cached_property
    def scores(self) -> dict[str, float] | None:
        """The scores against the input's labels, if it has any that were not pinned."""
        return None if self.reference is None else metrics.scores(self.labels, self.reference)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """Whether the number of states can be trusted, and what to do next."""
        merged = self.num_acts < self.num_states or self.settings.model == "acts"
        return diagnose(
            self.draws,
            self.model,
            method=self.settings.algorithm,
            truncation=self.truncation,
            interrupted=self.interrupted,
            acts=act_agreement(self.data, self.draws, self.num_acts) if merged else None,
        )

    @property
    def edited_acts(self) -> EditedActs | None:
        """What a longer run must keep of the user's cuts, merges and names."""
        labels = self.act_of_state[self.states]
        return EditedActs(labels, self.grouping.given) if self.grouping.edited else None

    def summary(self) -> Summary:
        """Return the content of ``summary.json``, as a dict that prints as a short account."""
        return summarise_fit(self)

    def sensitivity(self) -> pd.DataFrame:
        """Tabulate how the number of states would move under other hyperpriors."""
        from dialact.evaluation.prior import sensitivity

        return pd.DataFrame(sensitivity(self.draws, self.model, self.diagnosis))

    def predict(
        self, data: Any, *, dialogue_lengths: Sequence[int] | None = None, **read_options: Any
    ) -> Prediction:
        """Assign these acts to new dialogues, given in any form that `dialact.fit` takes."""
        return predict(self, data, dialogue_lengths, read_options)

    def cut(self, num_acts: int) -> Self:
        """Cut the act tree into this many acts. Acts left mostly whole keep their names."""
        groups = self.tree.cut(whole_number("The number of acts", num_acts, 1))
        labels = groups[self.states]
        carried = self.grouping.surviving_names(self.states, labels)
        names = pinned_names(labels, self.data.pins, self.pin_names)
        names |= {act: name for act, name in carried.items() if name not in self.pin_names}
        grouping = Grouping.by_size(groups, self.states, names, edited=True)
        return replace(self._with(grouping), known_tree=self.tree)

    def merge(self, *acts: ActKey, name: str | None = None) -> Self:
        """Merge acts, given by number or name. All acts are then renumbered by size."""
        return self.regroup([(acts, name)])

    def rename(self, names: Mapping[Any, str]) -> Self:
        """Name acts, given by number or by their present name: ``fit.rename({0: "greet"})``."""
        return self.regroup([([act], name) for act, name in names.items()])

    def regroup(self, groups: Sequence[tuple[Sequence[ActKey], str | None]]) -> Self:
        """Merge and name at once, by the present numbers: ``[([0, 3], "yes"), ([1], "no")]``."""
        return self._with(self.grouping.regrouped(self.states, groups))

    def extend(
        self, sweeps: int | None = None, *, executor: ExecutorLike = None, progress: bool = True
    ) -> Self:
        """Run each chain for `sweeps` more or, by default, finish an interrupted run.

        The draws are those of an unbroken run of the new length. Acts that were cut, merged or
        named are kept, and each new state joins the one that it overlaps most.
        """
        total = None
        if sweeps is not None:
            total = self.draws.trace["num_clusters"].shape[1] + whole_number("sweeps", sweeps, 1)
        problem = lengthened(self, self.inference, total)
        inference = infer(problem, self.inference, Execution(executor, progress))
        return self.of(problem, inference, self.edited_acts)

    def save(self, directory: PathLike, *, overwrite: bool = False, report: bool = True) -> None:
        """Write the fit and its outputs to a folder, which `dialact.load` opens again."""
        folders.write_result(self, directory, overwrite=overwrite, report=report)

    plot_sizes = _figure("plot_sizes", "the size of each act")
    plot_flow = _figure("plot_flow", "which acts follow which")
    plot_tree = _figure("plot_tree", "the act tree")
    plot_labels = _figure("plot_labels", "the acts against the input's labels")
    plot_num_clusters = _figure("plot_num_clusters", "the number of states beside its prior")
    plot_traces = _figure("plot_traces", "each chain's traces")
    plot_ranks = _figure("plot_ranks", "rank plots of the traces")
    plot_distances = _figure("plot_distances", "the distances between drawn partitions")
    plot_checks = _figure("plot_checks", "posterior predictive checks")

    def __repr__(self) -> str:
        found = f"{counted(self.num_acts, 'act')} from {counted(self.num_states, 'state')}"
        size = counted(len(self.corpus), "utterance") + ", interrupted" * self.interrupted
        return f"<Fit: {self.settings.model}, {found}, {size}>"

    def _repr_html_(self) -> str:
        from dialact.report import notebook_html

        return notebook_html(self)

    def _with(self, grouping: Grouping) -> Self:
        confidence = self.corpus.in_input_order(_confidence(self.draws, self.partition, grouping))
        return replace(self, grouping=grouping, confidence=confidence)


def _confidence(
    draws: Draws, partition: summary.PartitionSummary, grouping: Grouping
) -> Float[np.ndarray, " utterance"]:
    if grouping.num_acts == len(grouping.act_of_state):
        return partition.confidence
    return summary.confidence(draws.partitions, grouping.act_of_state[partition.labels])
