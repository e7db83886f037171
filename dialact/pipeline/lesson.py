"""What a user has taught: labels by row, and the ways in which rows and labels may be given.

A *row* is a position in a fit's assignments, counted from 0. Only a pandas object brings an index
of its own, which is matched to that of the assignments.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.columns import find_column
from dialact.readers.table import cell_text

Labels: TypeAlias = str | Mapping[int, Any] | pd.Series | pd.DataFrame
"""A label by row, the name of a column that is empty elsewhere, or questions with a ``label``."""

Rows: TypeAlias = Int[np.ndarray, " row"]


@dataclass(frozen=True, eq=False)
class Lesson:
    """The labels that were taught, and how they are to be spread.

    Attributes
    ----------
    labels
        The label of each taught row.
    only_taught
        Whether every row takes a taught label, even one that resembles no example.
    vectors, vector_model
        A sentence vector for each row, and the model that made them unless the user did.
    """

    labels: dict[int, str] = field(default_factory=dict)
    only_taught: bool = False
    vectors: Float[np.ndarray, "utterance dimension"] | None = None
    vector_model: str | None = None

    @property
    def rows(self) -> Rows:
        """The taught rows, in ascending order."""
        return np.array(sorted(self.labels), int)

    def adding(self, labels: Mapping[int, str]) -> Self:
        """Add labels, or replace them. An empty one takes back what its row was taught."""
        merged = {**self.labels, **labels}
        return replace(self, labels={row: label for row, label in merged.items() if label})


def labels_by_row(corpus: Corpus, labels: Labels) -> dict[int, str]:
    """Return the labels as text by row. A mapping's None becomes ""; empty cells are left out."""
    if isinstance(labels, str):
        name = find_column(list(corpus.table.columns), "pin", labels, "The input")
        cells = corpus.table[name] if name else pd.Series([], dtype=object)
        rows = np.arange(len(cells))
    elif isinstance(labels, pd.DataFrame):
        if not {"row", "label"} <= set(labels.columns):
            raise InputError("A table of labels needs the columns 'row' and 'label'.")
        rows, cells = _positions(corpus, labels["row"]), labels["label"]
    elif isinstance(labels, pd.Series):
        rows, cells = _rows_of_index(corpus, labels.index), labels
    elif isinstance(labels, Mapping):
        rows = _positions(corpus, list(labels))
        return dict(zip(rows.tolist(), map(_label, labels.values()), strict=True))
    else:
        raise InputError(
            f"Give labels by row, as in {{17: 'question'}}, not as a {type(labels).__name__}."
        )
    found: dict[int, str] = {}
    filled = cells.notna().to_numpy()
    for row, label in zip(rows[filled].tolist(), map(_label, cells[filled]), strict=True):
        if label and found.setdefault(row, label) != label:
            raise InputError(f"Row {row} has two labels, {found[row]!r} and {label!r}. Keep one.")
    return found


def chosen_rows(corpus: Corpus, among: Any) -> Rows:
    """Return sorted rows from None for all, a mask, row numbers, or a part of the assignments."""
    if among is None:
        return np.arange(len(corpus))
    if isinstance(among, pd.DataFrame):
        return np.unique(_rows_of_index(corpus, among.index))
    if isinstance(among, pd.Index):
        return np.unique(_rows_of_index(corpus, among))
    if isinstance(among, pd.Series) and pd.api.types.is_bool_dtype(among):
        return np.unique(_rows_of_index(corpus, among.index)[among.to_numpy(bool, na_value=False)])
    if not pd.api.types.is_list_like(among):
        raise InputError(f"among takes row numbers, or True or False for each row, not {among!r}.")
    values = list(among)
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        if len(values) != len(corpus):
            raise InputError(f"among marks {len(values):,} rows, but there are {len(corpus):,}.")
        return np.flatnonzero(values)
    return np.unique(_positions(corpus, values))


def row_index(corpus: Corpus) -> pd.Index:
    """Return the index that the assignments of this corpus have."""
    return (corpus.table if corpus.originals is None else corpus.originals).index


def _rows_of_index(corpus: Corpus, index: pd.Index) -> Rows:
    own = row_index(corpus)
    if index.name == "row" != own.name:
        return _positions(corpus, index)
    if index.equals(own):
        return np.arange(len(corpus))
    if not own.is_unique:
        raise InputError("The assignments' index repeats, so it names no one row. Use row numbers.")
    rows = own.get_indexer(index)
    if np.any(rows < 0):
        raise InputError(f"The assignments' index has no {index[rows < 0].tolist()[0]!r}.")
    return np.asarray(rows)


def _positions(corpus: Corpus, rows: Any) -> Rows:
    size = len(corpus)
    for row in rows:
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < size:
            shown = row.item() if isinstance(row, np.generic) else row
            raise InputError(f"Row {shown!r} is not in the corpus: rows are 0 to {size - 1}.")
    return np.array(rows, int)


def _label(cell: Any) -> str:
    if not pd.api.types.is_scalar(cell):
        raise InputError(f"A label must be text or a number, not {cell!r}.")
    return unicodedata.normalize("NFC", cell_text(cell).strip())
