"""Compare collapsed Gibbs with the truncated methods, on the same model and data."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from dialact import files, terminal
from dialact.evaluation.experiments import sufficiency
from dialact.evaluation.experiments.truncation import Row, compare_methods, hold_out
from dialact.features import Features
from dialact.inference.running.executors import ExecutorLike, check_executor
from dialact.models.catalogue import MODELS
from dialact.models.errors import InputError
from dialact.outputs import check_output
from dialact.pipeline.options import sort_options
from dialact.pipeline.problem import pose
from dialact.pipeline.settings import MAX_STICKS, Settings, whole_number
from dialact.store.staging import replacing_together
from dialact.tables import write_table

if TYPE_CHECKING:
    from dialact.plots.canvas import Plot

FILES = ("comparison.csv", "comparison.png", "comparison.json")

_PRINTED = {
    "method": ("method", "{}"),
    "truncation": ("level", "{}"),
    "clusters": ("clusters", "{:.1f}"),
    "clusters_99": ("99%", "{:.1f}"),
    "rhat": ("R-hat", "{:.2f}"),
    "last_stick": ("last stick", "{:.1e}"),
    "held_out": ("held out", "{:.3f}"),
    "agreement": ("agreement", "{:.2f}"),
    "ami": ("AMI", "{:.3f}"),
    "pairwise_f": ("F", "{:.3f}"),
    "seconds": ("seconds", "{:.1f}"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. It prints as a table, with what the table shows."""

    rows: tuple[Row, ...]
    settings: Settings
    num_fitted: int
    num_held_out: int

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and level, with the fields of `Row` and its scores.

        ``held_out_gap`` is the gain over collapsed Gibbs, with standard error ``held_out_error``.
        """
        records = []
        for row in self.rows:
            record = {name: x for name, x in vars(row).items() if name != "held_out_by_dialogue"}
            gap, error = sufficiency.held_out_gap(row, self.rows[0])
            scores = record.pop("scores")
            records.append(record | {"held_out_gap": gap, "held_out_error": error} | scores)
        return pd.DataFrame(records).astype({"truncation": "Int64"})

    @property
    def sufficient(self) -> dict[str, int | None]:
        """The level at which truncation stops mattering for each method, or None if all bind."""
        grouped = sufficiency.by_method(self.rows)
        return {method: sufficiency.sufficient_level(rows) for method, rows in grouped.items()}

    @property
    def alarms(self) -> list[str]:
        """A sentence for each method whose truncation binds at some level."""
        return sufficiency.alarms(self.rows)

    @property
    def findings(self) -> list[str]:
        """Where truncation stops mattering, and how the methods then compare, in words."""
        sentences = sufficiency.findings(self.rows)
        if self.settings.hyperparameters.get("power", MODELS[self.settings.model].power) < 1:
            sentences.append(
                "This model is tempered, and the truncated methods temper it in a way that only "
                "approximates collapsed Gibbs's. Some of the difference is owed to that."
            )
        return sentences

    def plot(self) -> "Plot":
        """Draw each measure against the truncation level."""
        from dialact.plots.comparison import plot_comparison

        return plot_comparison(self.table)

    def save(self, directory: files.PathLike, *, overwrite: bool = False) -> None:
        """Write ``comparison.csv``, ``comparison.png`` and ``comparison.json`` in a folder."""
        settings = ("model", "chains", "sweeps", "seed", "hyperparameters")
        results = ("num_fitted", "num_held_out", "sufficient", "alarms", "findings")
        content = {name: getattr(self.settings, name) for name in settings}
        content |= {name: getattr(self, name) for name in results}
        with replacing_together(directory, FILES) as aside:
            check_output(*(Path(directory) / name for name in FILES), overwrite=overwrite)
            table, figure, summary = (aside / name for name in FILES)
            write_table(self.table, table)
            self.plot().savefig(figure, dpi=150)
            files.write_json(content, summary)

    def __repr__(self) -> str:
        table = self.table
        shown = {name: style for name, style in _PRINTED.items() if name in table}
        lines = [[title for title, _ in shown.values()] + [""]]
        for row in table.to_dict("records"):
            cells = [
                "" if pd.isna(row[name]) else shown[name][1].format(row[name]) for name in shown
            ]
            if row["chains_disagree"] and pd.isna(row["rhat"]):
                cells[list(shown).index("rhat")] = "stuck"
            lines.append([*cells, "BINDS" if row["binds"] else ""])
        heading = (
            f"{self.settings.model}, fitted to {self.num_fitted:,} dialogues. 'Held out' is the "
            f"log predictive a token of {self.num_held_out:,} more, and 'agreement' is the "
            "adjusted Rand index with the draws of collapsed Gibbs."
        )
        sentences = [f"ALARM: {alarm}" for alarm in self.alarms] + self.findings
        paragraphs = [textwrap.fill(sentence, 96) for sentence in (heading, *sentences)]
        return "\n\n".join([paragraphs[0], terminal.table(lines), *paragraphs[1:]])


def compare(
    data: Any,
    model: str = "hdp-hmm",
    *,
    truncations: Sequence[int] = (8, 16, 32, 64, 128),
    held_out: float = 0.2,
    features: str | Features | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    seed: int = 0,
    dialogue_lengths: Sequence[int] | None = None,
    executor: ExecutorLike = None,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Fit by collapsed Gibbs, and by blocked Gibbs and variational inference at several levels.

    Parameters
    ----------
    data
        Anything that `dialact.fit` takes, with at least two dialogues.
    model
        ``hdp-hmm``, ``dpmm`` or ``acts``.
    truncations
        The levels to try.
    held_out
        The share of the dialogues that no method sees, and that each then predicts.
    chains, sweeps
        For both samplers. Variational inference makes `chains` restarts, each to convergence.
    features, seed, dialogue_lengths, executor, progress, **options
        As in `dialact.fit`.
    """
    if model in MODELS and not MODELS[model].has_sticks:
        raise InputError(f"{model} has no truncated form. Compare on acts, hdp-hmm or dpmm.")
    if "method" in options:
        raise InputError("compare runs gibbs, blocked and vi side by side, so it takes no method.")
    if len(truncations) == 0:
        raise InputError("Give at least one truncation level.")
    truncations = [whole_number("truncation", level, 2, MAX_STICKS) for level in truncations]
    check_executor(executor)
    hyperparameters, features, read_options = sort_options(compare, data, model, features, options)
    settings = Settings.checked(model, "blocked", chains, sweeps, seed, None, hyperparameters)
    problem = pose(
        data,
        settings,
        features,
        pins=None,
        dialogue_lengths=dialogue_lengths,
        read_options=read_options,
    )
    assert problem.model is not None
    settings = settings.for_corpus(problem.data.num_utterances)
    corpus, unseen = problem.corpus, hold_out(problem.data, held_out, settings.seed)
    rows = compare_methods(
        problem.model,
        problem.data,
        unseen,
        truncations,
        reference=None if corpus.reference is None else corpus.in_dialogue_order(corpus.reference),
        num_chains=settings.chains,
        num_sweeps=settings.sweeps,
        seed=settings.seed,
        executor=executor,
        progress=progress,
    )
    return Comparison(tuple(rows), settings, int((~unseen).sum()), int(unseen.sum()))
