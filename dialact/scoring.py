"""Score assignments from any source against reference labels."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Int

import dialact
from dialact import terminal
from dialact.corpus import is_one_label_a_dialogue, label_codes
from dialact.evaluation.metrics import MISSING, SCORE_NAMES, scores
from dialact.models.errors import InputError
from dialact.readers import read_table
from dialact.readers.columns import LABEL_NAMES, find_column, missing_column
from dialact.readers.table import coded, stripped

ASSIGNMENTS = "assignments.csv"


class Scores(dict[str, float]):
    """Each score by name, with the sizes behind them. It prints as a table."""

    def __str__(self) -> str:
        sizes = (
            f"{self['num_clusters']:,} clusters against {self['num_acts']:,} acts, on "
            f"{self['num_scored']:,} of {self['num_utterances']:,} utterances"
        )
        rows = [[title, f"{self[name]:.3f}"] for name, title in SCORE_NAMES.items()]
        return f"{sizes}\n\n{terminal.table(rows)}"


def evaluate(
    assignments: Any,
    labels: Any = None,
    *,
    cluster_column: str = "cluster",
    label_column: str | None = None,
    **options: Any,
) -> Scores:
    """Score clusters against reference labels, on the utterances that have a label.

    Parameters
    ----------
    assignments
        A `Fit` or its folder, a table's path, a DataFrame, or one cluster for each utterance.
        Utterances that a fit was told the act of are not scored.
    labels
        The same forms of table, or one label for each utterance, in the same order. By default
        the labels are a column of `assignments`. None, NaN and ``""`` are missing labels, and so
        is -1 in an array of integers.
    **options
        How to read the files, as for `dialact.read`.

    Returns
    -------
    Scores
        A dict of purity, pairwise precision, recall and F, AMI, V-measure, ARI and many-to-one
        accuracy, with the numbers of utterances, clusters and acts.
    """
    assignments, pinned = _unwrap_fit(assignments)
    table = _as_table(assignments, cluster_column, [cluster_column], options)
    expected = [label_column] if label_column else LABEL_NAMES
    key = table if labels is None else _as_table(labels, expected[0], expected, options)
    if labels is not None:
        _check_same_rows(table, key)
    clusters = _codes(table, "cluster", cluster_column, "The table of assignments")
    if pd.api.types.is_integer_dtype(getattr(labels, "dtype", object)):
        key = key.where(key != MISSING)
    acts = _codes(key, "label", label_column, "The table")
    if label_column is None:
        _check_labels_are_acts(key, acts)
    acts[pinned[pinned < len(acts)]] = MISSING
    scored = acts != MISSING
    if len(unassigned := np.flatnonzero(scored & (clusters == MISSING))):
        raise InputError(
            f"Row {unassigned[0] + 1:,} of the assignments has a label but no cluster."
        )
    return Scores(
        scores(clusters, acts),
        num_utterances=len(table),
        num_scored=int(scored.sum()),
        num_clusters=len(np.unique(clusters[scored])),
        num_acts=len(np.unique(acts[scored])),
    )


def _unwrap_fit(source: Any) -> tuple[Any, Int[np.ndarray, " pinned"]]:
    """Return a fit's assignments, and the rows whose labels it was told. Other input has none."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        source = path / ASSIGNMENTS if path.is_dir() else path
        if source.name == ASSIGNMENTS and _has_pins(source.parent):
            return source, _unwrap_fit(dialact.load(source.parent))[1]
    elif hasattr(type(source), "assignments"):
        return source.assignments, np.flatnonzero(source.problem.is_taught)
    return source, np.array([], int)


def _has_pins(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / "summary.json").read_bytes())["corpus"]["pinned"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return False  # Another tool's output.


def _as_table(source: Any, name: str, expect: Iterable[str], options: Any) -> pd.DataFrame:
    if isinstance(source, str | os.PathLike):
        return read_table(source, expect=expect, **options)
    if isinstance(source, pd.DataFrame):
        return source.rename(columns=str)
    if np.ndim(source) != 1:
        raise InputError(f"Give one {name} for each utterance, or a table or its path.")
    return pd.DataFrame({name: np.asarray(source, object)})


def _codes(table: pd.DataFrame, role: str, chosen: str | None, source: str) -> np.ndarray:
    column = find_column(list(table), role, chosen, source)
    if column is None:
        raise missing_column(source, table, f"{role} column", role)
    return label_codes(pd.Series(stripped(table[column].to_numpy())))[0]


def _check_labels_are_acts(key: pd.DataFrame, acts: Int[np.ndarray, " utterance"]) -> None:
    """Refuse a column that was found by its name alone, and labels whole dialogues."""
    label, dialogue = (find_column(list(key), role) for role in ("label", "dialogue"))
    if (
        label
        and dialogue
        and is_one_label_a_dialogue(acts, coded(key[dialogue].to_numpy())[0], label)
    ):
        raise InputError(
            f"The column {label!r} never changes within a dialogue, so it does not seem to hold "
            "acts. Name the column to score against with --label-column."
        )


def _check_same_rows(table: pd.DataFrame, key: pd.DataFrame) -> None:
    """Refuse labels that are for other rows, which would give scores that look real."""
    if len(table) != len(key):
        raise InputError(f"There are {len(table):,} assignments but {len(key):,} rows of labels.")
    for role in ("text", "dialogue"):
        ours, theirs = (find_column(list(side), role) for side in (table, key))
        if ours is None or theirs is None:
            continue
        # Either table may have the apostrophes that keep a spreadsheet from running its cells.
        first, second = (
            np.array([cell.lstrip("' ") for cell in stripped(values.to_numpy())], object)
            for values in (table[ours], key[theirs])
        )
        if role == "dialogue":
            first, second = pd.factorize(first)[0], pd.factorize(second)[0]
        if len(differing := np.flatnonzero(first != second)):
            raise InputError(
                f"Row {differing[0] + 1:,} has a different {role} in the assignments and in the "
                "labels. Both must list the same utterances in the same order."
            )
        return
