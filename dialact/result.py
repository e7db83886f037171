"""A finished fit, and all that can be done with one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.corpus import Corpus
from dialact.describe import Act, describe_acts
from dialact.evaluation import metrics
from dialact.evaluation.convergence.agreement import act_agreement
from dialact.evaluation.convergence.diagnosis import Diagnosis, diagnose
from dialact.evaluation.datatree import to_datatree
from dialact.evaluation.partitions import PartitionSummary
from dialact.features import Encoder
from dialact.files import PathLike
from dialact.inference.act_tree import ActTree, build_tree
from dialact.inference.draws import Draws
from dialact.inference.running.executors import ExecutorLike
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.outputs import Report
from dialact.pipeline.enlarging import enlarged
from dialact.pipeline.grouping import ActKey, EditedActs, Grouping, Groups, pinned_names
from dialact.pipeline.lesson import Labels, Lesson, labels_by_row
from dialact.pipeline.methods import Execution, Inference, infer, lengthened
from dialact.pipeline.outcome import agreement_of, solution_of_side
from dialact.pipeline.prediction import NewDialogues, Prediction, assignment_table, read_new
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import Settings, whole_number
from dialact.pipeline.solution import Solution, view_names
from dialact.pipeline.summary import Summary, counted, summarise_fit
from dialact.pipeline.tagging import NO_LABEL, Accuracy, Acts, Tagging
from dialact.pipeline.updating import absorb, carried_over, later_dialogues
from dialact.pipeline.votes import fitted_votes
from dialact.store import folders
from dialact.teaching.questions import suggest
from dialact.teaching.tagger import Tagger
from dialact.teaching.vectors import vectors_for, with_vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

    from dialact.contrast import Contrast


def _figure(name: str, description: str) -> Callable[..., "Figure"]:
    """Make a method of a function in `dialact.plots`, which is slow to import."""

    def method(fit: "Fit", **options: Any) -> "Figure":
        from dialact import plots

        figure: Figure = getattr(plots, name)(fit, **options)
        return figure

    method.__name__, method.__doc__ = name, f"Plot {description}. See `dialact.plots.{name}`."
    return method


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The acts of a corpus, and the draws behind them. Get one from `dialact.fit`.

    The sampler finds *states*. *Acts* are groups of states: under the model ``acts``, the default
    cut of the act tree, and under the others the states themselves. Labels that are taught are
    acts too, and take rows from those that were discovered. A fit never changes: `teach`, `cut`,
    `merge`, `rename`, `extend` and `update` return a new one.

    Attributes
    ----------
    problem, solution, grouping
        What was fitted, the draws and states that came of it, and how the states form acts.
    agreement
        The share of the draws that agree with each utterance's discovered act, in input order.
    tagging
        The taught label that each utterance takes, if any were taught.
    """

    problem: Problem
    solution: Solution
    grouping: Grouping
    agreement: Float[np.ndarray, " utterance"]
    tagging: Tagging | None = None

    @classmethod
    def of(cls, problem: Problem, inference: Inference, edited: EditedActs | None = None) -> Self:
        """Sum up a method's draws. After a longer run, the acts that a user `edited` are kept."""
        solution = solution_of_side(problem, inference)
        states, tree, pins = solution.partition.labels, solution.tree, problem.side.data.pins
        if edited is not None:
            grouping = edited.regroup(states, pins)
        else:
            groups = tree.cut(tree.num_acts) if tree else np.arange(states.max() + 1)
            names = pinned_names(groups[states], pins, problem.pin_names)
            grouping = Grouping.by_size(groups, states, names, edited=False)
        return cls(problem, solution, grouping, agreement_of(problem, solution, grouping))._tagged()

    @property
    def corpus(self) -> Corpus:
        """The utterances that were fitted: with `speakers`, only theirs."""
        return self.problem.side.corpus

    @property
    def encoder(self) -> Encoder | None:
        """What turns text into the model's words. None where the input was counts."""
        return self.problem.encoder

    @property
    def data(self) -> Dialogues:
        """The arrays that the model saw."""
        return self.problem.side.data

    @property
    def settings(self) -> Settings:
        """The choices that define this fit."""
        return self.problem.settings

    @property
    def model(self) -> Model | None:
        """The model, with every default spelled out. None for ``crook`` and ``kmeans``."""
        return self.problem.model

    @property
    def reference(self) -> Int[np.ndarray, " utterance"] | None:
        """The label codes to score against, in input order: -1 where missing or taught."""
        return self.problem.reference

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out of the input, or decided for the user."""
        return self.corpus.notes + (self.encoder.notes if self.encoder else ())

    @cached_property
    def draws(self) -> Draws:
        """Every sweep's statistics, and the kept partitions."""
        return self.problem.side.draws(self.solution.draws)

    @cached_property
    def idata(self) -> "DataTree":
        """The traces as an ArviZ DataTree. Its ``num_clusters`` counts states, not acts."""
        settings = self.settings
        return to_datatree(self.draws, {"model": settings.model, "method": settings.algorithm})

    @property
    def truncation(self) -> int | None:
        """The truncation level that was used, for the methods that have one."""
        return self.solution.inference.truncation

    @property
    def interrupted(self) -> bool:
        """Whether sampling was stopped before its last sweep."""
        run = self.solution.inference.run
        return run is not None and run.num_sweeps < self.settings.sweeps

    @property
    def partition(self) -> PartitionSummary:
        """The states, with their confidence, expected loss and credible ball."""
        return self.solution.partition

    @property
    def states(self) -> Int[np.ndarray, " utterance"]:
        """Each utterance's state, in dialogue order."""
        return self.partition.labels

    @property
    def num_states(self) -> int:
        """The number of states in the summary partition."""
        return int(self.states.max()) + 1

    @cached_property
    def tree(self) -> ActTree:
        """The order in which the states merge into ever coarser acts."""
        return self.solution.tree or build_tree(self.data, self.states, view_names(self.problem))

    @property
    def levels(self) -> tuple[int, ...]:
        """The numbers of acts at which the act tree is most stable, coarsest first. See `cut`."""
        return self.tree.levels

    @property
    def num_acts(self) -> int:
        """The number of acts."""
        return len(self.names)

    @property
    def act_of_state(self) -> Int[np.ndarray, " state"]:
        """The discovered act that each state belongs to."""
        return self.grouping.act_of_state

    @cached_property
    def _acts(self) -> Acts:
        discovered = self.corpus.in_input_order(self.act_of_state[self.states])
        return Acts.of(self.grouping, discovered, self.tagging)

    @property
    def labels(self) -> Int[np.ndarray, " utterance"]:
        """Each utterance's act, in input order. Taught acts come first, and larger ones."""
        return self._acts.labels

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each act: the number that it was discovered with, until it is given one."""
        return self._acts.names

    @cached_property
    def confidence(self) -> Float[np.ndarray, " utterance"]:
        """The probability of each utterance's act: its `agreement`, unless it took a label."""
        if (tagging := self.tagging) is None:
            return self.agreement
        return np.where(tagging.choices == NO_LABEL, self.agreement, tagging.confidence)

    @cached_property
    def probabilities(self) -> Float[np.ndarray, "utterance act"]:
        """Every act's probability, in input order. What a row lacks of 1 is for some other act."""
        discovered = fitted_votes(self, self.agreement)
        if self.tagging is None:
            return discovered
        return Tagger(self).fitted_probabilities(self._acts, self.tagging, discovered)

    @property
    def taught(self) -> dict[int, str]:
        """The label of each row that was taught or pinned."""
        return dict(self.problem.lesson.labels)

    @property
    def accuracy(self) -> Accuracy | None:
        """An estimate of how often the taught labels are right on the rows that were not taught."""
        return self.tagging.accuracy if self.tagging else None

    @cached_property
    def discovered(self) -> Self:
        """The same fit with nothing taught."""
        return replace(self, problem=replace(self.problem, lesson=Lesson()), tagging=None)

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
        """The scores against the input's labels, if it has any that were not taught."""
        return None if self.reference is None else metrics.scores(self.labels, self.reference)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """Whether the number of states can be trusted, and what to do next."""
        num_acts, acts = self.grouping.num_acts, None
        if num_acts < self.num_states or self.settings.model == "acts":
            is_cut = not self.grouping.edited or self.grouping.is_same(self.tree.cut(num_acts))
            labels = None if is_cut else self.act_of_state[self.states]
            acts = act_agreement(self.data, self.draws, num_acts, view_names(self.problem), labels)
        return diagnose(
            self.draws,
            self.model,
            method=self.settings.algorithm,
            truncation=self.truncation,
            interrupted=self.interrupted,
            acts=acts,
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

    def checks(self, **options: Any) -> pd.DataFrame:
        """Tabulate posterior predictive checks. The options are those of `predictive_checks`."""
        from dialact.evaluation.checks.replicates import check_table, predictive_checks

        model, data = self.problem.generative_model, self.problem.data
        return check_table(predictive_checks(model, data, self.solution.draws, **options))

    def log_likelihood(self, **options: Any) -> "DataTree":
        """Return pointwise log-likelihoods for ArviZ. See `log_likelihood_tree` for the options."""
        from dialact.evaluation.checks.pointwise import log_likelihood_tree

        model, data = self.problem.generative_model, self.problem.data
        return log_likelihood_tree(model, data, self.solution.draws, **options)

    def kfold(self, folds: int = 5, *, executor: ExecutorLike = None, progress: bool = True) -> Any:
        """Score the model by fitting again without each fold of dialogues, for ArviZ's compare."""
        from dialact.cross_validation import kfold

        return kfold(self.problem, self.solution.draws, folds, Execution(executor, progress))

    def predict(
        self,
        data: Any,
        *,
        vectors: Any = None,
        dialogue_lengths: Sequence[int] | None = None,
        **read_options: Any,
    ) -> Prediction:
        """Assign these acts to new dialogues, given in any form that `dialact.fit` takes.

        They are cut into utterances as the fit's own were. Pass their `vectors` if the fit was
        taught with vectors of your own.
        """
        new = NewDialogues.read(self, data, dialogue_lengths, read_options)
        if self.tagging is None:
            return new.predict()
        vectors = vectors_for(self.problem.lesson, new.side.corpus, vectors)
        return Tagger(self).predict(self._acts, new, vectors)

    def rows_of(self, *acts: ActKey) -> Int[np.ndarray, " row"]:
        """Return the rows that have any of these acts, given by number or name."""
        return np.flatnonzero(np.isin(self.labels, [self._acts.find(act) for act in acts]))

    def suggest(self, count: int = 20, *, among: Any = None, seed: int = 0) -> pd.DataFrame:
        """Choose the rows whose labels would teach the most.

        Parameters
        ----------
        among
            The rows that may be asked about: row numbers, a mask, or a part of `assignments`.

        Returns
        -------
        questions
            ``row``, ``context``, ``speaker``, ``text`` and ``guess``, the most useful first. Add a
            column ``label`` and pass it to `teach`.
        """
        return suggest(self, count, among, seed)

    def teach(
        self, labels: Labels | None = None, *, only_taught: bool | None = None, vectors: Any = None
    ) -> Self:
        """Add labels, and give each to the rows that resemble its examples. Nothing is resampled.

        Parameters
        ----------
        labels
            ``{row: label}``, where a row is a position in `assignments` and None takes a label
            back; a Series indexed as `assignments`; a table with ``row`` and ``label``; or the
            name of a column. They add to the labels that were taught before.
        only_taught
            Give every row a taught label. By default, rows that no label fits keep their
            discovered act. This choice and the next hold until they are made again.
        vectors
            Sentence vectors to tell rows apart by: an array with a row for each utterance, a
            ``.npy`` file, or a pretrained model's name or folder. False drops them.
        """
        lesson = self.problem.lesson
        if labels is not None:
            lesson = lesson.adding(labels_by_row(self.corpus, labels))
        if only_taught is not None:
            lesson = replace(lesson, only_taught=bool(only_taught))
        if vectors is not None:
            lesson = with_vectors(lesson, self.corpus, vectors)
        return replace(self, problem=replace(self.problem, lesson=lesson))._tagged()

    def contrast(
        self,
        by: Any,
        *,
        among: Any = None,
        speakers: str | Sequence[str] | None = None,
        period: str | None = None,
        audit: Any = None,
    ) -> "Contrast":
        """Compare how groups of dialogues use the acts. See `dialact.contrast.contrast`."""
        from dialact.contrast import contrast

        return contrast(self, by, among=among, speakers=speakers, period=period, audit=audit)

    def audit(
        self,
        size: int,
        *,
        by: Any,
        among: Any = None,
        speakers: str | Sequence[str] | None = None,
        period: str | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Draw rows at random from each group, for labels that correct a `contrast`."""
        from dialact.contrast import draw_audit

        return draw_audit(self, size, by, among=among, speakers=speakers, period=period, seed=seed)

    def cut(self, num_acts: int) -> Self:
        """Cut the act tree into this many acts. Acts left mostly whole keep their names."""
        groups = self.tree.cut(whole_number("The number of acts", num_acts, 1))
        labels = groups[self.states]
        carried = self.grouping.surviving_names(self.states, labels)
        pin_names = self.problem.pin_names
        names = pinned_names(labels, self.data.pins, pin_names)
        names |= {act: name for act, name in carried.items() if name not in pin_names}
        grouping = Grouping.by_size(groups, self.states, names, edited=True)
        return replace(self._with(grouping), solution=replace(self.solution, tree=self.tree))

    def merge(self, *acts: ActKey, name: str | None = None) -> Self:
        """Merge acts, given by number or name. All acts are then renumbered by size."""
        return self.regroup([(acts, name)])

    def rename(self, names: Mapping[Any, str]) -> Self:
        """Name acts, given by number or by their present name: ``fit.rename({0: "greet"})``."""
        return self.regroup([([act], name) for act, name in names.items()])

    def regroup(self, groups: Groups) -> Self:
        """Merge and name at once, by the present numbers: ``[([0, 3], "yes"), ([1], "no")]``."""
        if self.tagging is None:
            return self._with(self.grouping.regrouped(self.states, groups))
        new_names, groups = self._acts.translated(groups, self.tagging.names, self.grouping)
        fit = self._with(self.grouping.regrouped(self.states, groups)) if groups else self
        labels = {row: new_names.get(label, label) for row, label in self.taught.items()}
        names = tuple(new_names.get(name, name) for name in self.tagging.names)
        if len(set(names)) < len(names):
            return fit.teach(labels)
        problem = replace(self.problem, lesson=self.problem.lesson.adding(labels))
        return replace(fit, problem=problem, tagging=replace(self.tagging, names=names))

    def extend(
        self, sweeps: int | None = None, *, executor: ExecutorLike = None, progress: bool = True
    ) -> Self:
        """Run each chain for `sweeps` more or, by default, finish an interrupted run.

        The draws are those of an unbroken run of the new length. A run shorter than the default
        anneals for less long, so its chains start again. Acts that were cut, merged or named are
        kept, and each new state joins the one that it overlaps most. Labels are taught again.
        """
        total = None
        if sweeps is not None:
            total = self.draws.trace["num_clusters"].shape[1] + whole_number("sweeps", sweeps, 1)
        problem = lengthened(self.problem, self.solution.inference, total)
        inference = infer(problem, self.solution.inference, Execution(executor, progress))
        return self.of(problem, inference, self.edited_acts)

    def update(
        self,
        data: Any,
        *,
        vectors: Any = None,
        dialogue_lengths: Sequence[int] | None = None,
        executor: ExecutorLike = None,
        progress: bool = True,
        **read_options: Any,
    ) -> Self:
        """Add dialogues, and sample again with the same settings. See `new_acts` for what is new.

        The present rows come first, and keep their acts. Every act keeps its number and name, and
        every taught row its label. The arguments are those of `predict` and of `dialact.fit`.
        """
        new = read_new(self, data, dialogue_lengths, read_options)
        problem = enlarged(self, *new, lambda side: vectors_for(self.problem.lesson, side, vectors))
        later = later_dialogues(self, problem)
        inference = infer(problem, None, Execution(executor, progress))
        solution, grouping = absorb(self, problem, inference, later.predict())
        fit = type(self)(problem, solution, grouping, agreement_of(problem, solution, grouping))
        if self.tagging is None:
            return fit
        if (vectors := problem.lesson.vectors) is not None:
            vectors = vectors[len(self.corpus) :]
        prediction = Tagger(self).predict(self._acts, later, vectors)
        return replace(fit, tagging=carried_over(self, fit, prediction))

    @property
    def new_acts(self) -> tuple[int, ...]:
        """The acts that only the dialogues of the latest `update` have."""
        if not (num_earlier := self.problem.num_earlier):
            return ()
        return tuple(np.setdiff1d(self.labels, self.labels[:num_earlier]).tolist())

    def save(self, directory: PathLike, *, overwrite: bool = False, report: Report = True) -> None:
        """Write the fit and its outputs to a folder, which `dialact.load` opens again."""
        folders.write_result(self, directory, overwrite=overwrite, report=report)

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a ``.xlsx``, ``.parquet``, ``.csv`` or ``.tsv`` file, or a ConvoKit folder."""
        from dialact.export import export_fit

        export_fit(self, path, overwrite=overwrite)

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
        size = counted(len(self.corpus), "utterance")
        ending = ", interrupted" if self.interrupted else ""
        return f"<Fit: {self.settings.model}, {found}, {size}{ending}>"

    def _repr_html_(self) -> str:
        from dialact.report import notebook_html

        return notebook_html(self)

    def _with(self, grouping: Grouping) -> Self:
        agreement = agreement_of(self.problem, self.solution, grouping)
        return replace(self, grouping=grouping, agreement=agreement)

    def _tagged(self) -> Self:
        return replace(self, tagging=Tagger(self).tag() if self.problem.lesson.labels else None)
