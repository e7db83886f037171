"""Compare collapsed Gibbs with the truncated methods, on the same model and data."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from dialact import files, terminal
from dialact.evaluation.checks.folds import assign_folds
from dialact.evaluation.experiments import sufficiency
from dialact.evaluation.experiments.truncation import Effort, Row, compare_methods
from dialact.features import Features
from dialact.inference.catalogue import METHODS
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

CHAINS, BLOCKED_SWEEPS = 2, 100
"""The defaults for each fold."""

FILES = ("comparison.csv", "comparison.png", "comparison.json")

_NAMING = {"method": ("method", "{}"), "truncation": ("level", "{}")}
_PRINTED = {
    "clusters": ("clusters", "{:.1f}"),
    "clusters_99": ("99%", "{:.1f}"),
    "rhat": ("R-hat", "{:.2f}"),
    "last_stick": ("last stick", "{:.1e}"),
    "held_out": ("held out", "{:.3f}"),
    "held_out_gap": ("gap", "{:+.3f}"),
    "single_gap": ("single", "{:+.3f}"),
    "agreement": ("agreement", "{:.2f}"),
    "ami": ("AMI", "{:.3f}"),
    "pairwise_f": ("F", "{:.3f}"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`. It prints as a table, with what the table shows."""

    rows: tuple[Row, ...]
    settings: Settings
    num_dialogues: int
    num_folds: int

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and level, with the fields of `Row` and its scores.

        ``held_out_gap`` is the gain over collapsed Gibbs, with standard error ``held_out_error``.
        ``single_gap`` and ``single_error`` are the same for single partitions.
        """
        records = []
        for row in self.rows:
            record = {name: x for name, x in vars(row).items() if "by_dialogue" not in name}
            for kind in ("held_out", "single"):
                gap, error = sufficiency.held_out_gap(row, self.rows[0], single=kind == "single")
                record |= {f"{kind}_gap": gap, f"{kind}_error": error}
            named = record.pop("hyperparameters") | record.pop("scores")
            records.append(record | named)
        return pd.DataFrame(records).astype({"truncation": "Int64"})

    @property
    def sufficient(self) -> dict[str, int | None]:
        """The level at which truncation stops mattering, by method. `findings` explains a None."""
        grouped = sufficiency.by_method(self.rows)
        return {method: sufficiency.sufficiency(rows).level for method, rows in grouped.items()}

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
        results = ("num_dialogues", "num_folds", "sufficient", "alarms", "findings")
        content = {name: getattr(self.settings, name) for name in settings}
        content |= {name: getattr(self, name) for name in results}
        with replacing_together(directory, FILES) as aside:
            check_output(*(Path(directory) / name for name in FILES), overwrite=overwrite)
            table, figure, summary = (aside / name for name in FILES)
            write_table(self.table, table)
            self.plot().savefig(figure, dpi=150)
            files.write_json(content, summary)

    def __repr__(self) -> str:
        heading = (
            f"{self.settings.model}, on {self.num_dialogues:,} dialogues in {self.num_folds} "
            "folds. 'Held out' is the log predictive a token, 'gap' its lead over collapsed Gibbs, "
            "and 'single' the same for single partitions. 'Agreement' is the adjusted Rand index "
            "with the draws of collapsed Gibbs."
        )
        fitted = {name: (name.replace("_", " "), "{:.3g}") for name in self.rows[0].hyperparameters}
        fitted |= {"bound": ("bound", "{:,.0f}"), "seconds": ("seconds", "{:.1f}")}
        sentences = [f"ALARM: {alarm}" for alarm in self.alarms] + self.findings
        paragraphs = [textwrap.fill(sentence, 96) for sentence in (heading, *sentences)]
        tables = [self._printed(_NAMING | columns) for columns in (_PRINTED, fitted)]
        return "\n\n".join([paragraphs[0], *tables, *paragraphs[1:]])

    def _printed(self, columns: dict[str, tuple[str, str]]) -> str:
        table = self.table
        shown = {name: style for name, style in columns.items() if name in table}
        lines = [[title for title, _ in shown.values()] + [""]]
        for row in table.to_dict("records"):
            cells = {n: "" if pd.isna(row[n]) else shown[n][1].format(row[n]) for n in shown}
            if row["chains_disagree"] and cells.get("rhat") == "":
                cells["rhat"] = "stuck"
            lines.append([*cells.values(), "BINDS" if row["binds"] else ""])
        return terminal.table(lines)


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
        The share of the dialogues that is held out at a time, which sets the number of folds.
    chains, sweeps
        For both samplers in each fold. Variational inference makes `chains` restarts. By default
        there are two, and collapsed Gibbs runs for half as long as in `dialact.fit`.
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
    if not 0 < held_out < 1:
        raise InputError(f"The held-out share must be above 0 and below 1, not {held_out}.")
    check_executor(executor)
    chains = CHAINS if chains is None else chains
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
    corpus, default = problem.corpus, METHODS["gibbs"].sweeps(problem.model, len(problem.corpus))
    folds = assign_folds(problem.data, max(2, round(1 / held_out)), settings.seed)
    effort = Effort(
        settings.chains, sweeps or default // 2, sweeps or BLOCKED_SWEEPS, settings.seed
    )
    rows = compare_methods(
        problem.model,
        problem.data,
        folds,
        truncations,
        effort,
        reference=None if corpus.reference is None else corpus.in_dialogue_order(corpus.reference),
        executor=executor,
        progress=progress,
    )
    settings = replace(settings, sweeps=effort.collapsed_sweeps)
    return Comparison(tuple(rows), settings, len(folds), int(folds.max()) + 1)
