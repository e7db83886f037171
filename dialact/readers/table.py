"""The rows of one source, in the form that every format's reader hands over."""

import datetime
import json
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, Shaped
from pandas.api.types import infer_dtype

from dialact.models.errors import InputError
from dialact.readers.options import MAX_CELLS, MAX_COLUMNS, MAX_ROWS

Column = Shaped[np.ndarray, " row"]
"""A NumPy array, or one of the arrays that pandas has for its own types."""
Rows = Int[np.ndarray, " row"]
Flags = Bool[np.ndarray, " row"]
Row = dict[str, Any]
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, and where in the source each row came from.

    Attributes
    ----------
    source
        The file, sheet or object, as messages name it.
    columns
        The values as the source has them: strings from a text file, and any type otherwise.
    places
        The number of the line, row or record that each row came from.
    unit
        What `places` counts.
    in_order
        Whether the format itself fixes the order, so that no order column is looked for.
    format
        What the source was recognised as.
    """

    source: str
    columns: dict[str, Column]
    places: Rows
    unit: str = "line"
    in_order: bool = False
    format: str = "a table"

    @classmethod
    def from_records(
        cls,
        source: str,
        records: Iterable[tuple[int, Mapping[str, Any]]],
        format: str = "a table",
        unit: str = "line",
        in_order: bool = True,
    ) -> Self:
        """Build from pairs of a place and a row. A key that a row lacks is None."""
        blocks = []
        places: list[int] = []
        seen: set[str] = set()
        for batch in batches(records):
            numbers, rows = zip(*batch, strict=True)
            places += numbers
            names = dict.fromkeys(chain.from_iterable(rows))
            seen.update(names)
            check_size(source, len(places), len(seen))
            blocks.append({str(name): objects([row.get(name) for row in rows]) for name in names})
        return cls(source, stack(blocks), np.array(places, int), unit, in_order, format)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def has_header(self) -> bool:
        """Whether the columns have the user's own names, rather than those of a format's reader."""
        return self.format.startswith(("a table", "CSV", "TSV", "a workbook", "rows", "lists"))

    def where(self, row: int) -> str:
        """Name the place of a row, for a message."""
        return f"{self.source}, {self.unit} {self.places[row]:,}"

    def select(self, keep: Flags) -> Self:
        """Return the chosen rows."""
        if keep.all():
            return self
        columns = {name: values[keep] for name, values in self.columns.items()}
        return replace(self, columns=columns, places=self.places[keep])


def check_size(source: str, num_rows: int, num_columns: int = 0) -> None:
    """Refuse a table that is past the limits."""
    if num_rows > MAX_ROWS:
        raise InputError(
            f"{source} takes the input past {MAX_ROWS:,} rows, the most that dialact reads. "
            "Fit a sample of the dialogues, and predict the rest in parts."
        )
    if num_columns > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS:,} columns, the most that dialact reads.")
    if num_rows * num_columns > MAX_CELLS:
        raise InputError(
            f"{source} has over {MAX_CELLS:,} cells, the most that dialact reads: at least "
            f"{num_rows:,} rows of {num_columns:,} columns. Drop the columns that you do not need."
        )


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Take a few hundred items at a time.

    Rows that are freed this soon cost no memory, and seldom wake the garbage collector.
    """
    iterator = iter(items)
    while batch := list(islice(iterator, 500)):
        yield batch


def stack(blocks: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    """Put sets of columns end to end. A column is None where a set lacks it."""
    if len(blocks) == 1:
        return dict(blocks[0])
    names = dict.fromkeys(chain.from_iterable(blocks))
    ends = np.cumsum([0, *(len(next(iter(block.values()), ())) for block in blocks)])
    check_size("The input", int(ends[-1]), len(names))
    columns = {name: np.empty(ends[-1], object) for name in names}
    for block, start, end in zip(blocks, ends, ends[1:], strict=False):
        for name, values in block.items():
            columns[name][start:end] = values.astype(object, copy=False)
    return columns


def objects(values: Sequence[Any]) -> Column:
    """Return a column of exactly these values, even if they are lists."""
    return np.fromiter(values, object, len(values))


def constant(text: str, size: int) -> Column:
    """Return a column that repeats one string."""
    return np.repeat(objects([text]), size)


def is_list(value: Any) -> bool:
    """Whether a value is a list, as JSON, Python or a DataFrame's cell holds one."""
    return isinstance(value, list | tuple | np.ndarray)


def is_nested(value: Any) -> bool:
    """Whether a value holds other values."""
    return isinstance(value, dict | list | tuple | np.ndarray | Mapping)


def is_text(values: Column) -> bool:
    """Whether a column is an array of Python strings and nothing else."""
    return bool(values.dtype == object and infer_dtype(values, skipna=False) == "string")


def is_filled(value: Any) -> bool:
    """Whether a cell holds anything."""
    if isinstance(value, str) or is_nested(value):
        return len(value) > 0
    return value is not None and pd.isna(value) is not True


def is_scalar(value: Any) -> bool:
    """Whether a cell holds one plain value, such as a number or a string that is not empty."""
    return not is_nested(value) and is_filled(value)


def filled(values: Column) -> Flags:
    """Return whether each cell holds anything."""
    return np.fromiter(map(is_filled, values), bool, len(values))


def text_column(values: Sequence[Any] | Column) -> Column:
    """Return values of any type as a column of strings."""
    is_array = isinstance(values, np.ndarray | pd.api.extensions.ExtensionArray)
    column = np.asarray(values, object) if is_array else objects(list(values))
    return column if is_text(column) else objects([cell_text(value) for value in column])


def cell_text(value: Any) -> str:
    """Spell a value as its CSV export would: 7.0 is ``7``, and a missing value is empty."""
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text, skipkeys=True)
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        return cell_text(value.total_seconds())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def coded(values: Column) -> tuple[Rows, Column]:
    """Give each name a number by first appearance, and return the numbers and the names.

    Names are strings with composed accents, and no spaces around them.
    """
    if values.dtype == object:
        codes, distinct = pd.factorize(text_column(values))
    else:
        codes, typed = pd.factorize(values, use_na_sentinel=False)
        distinct = text_column(typed)
    tidy = list(map(partial(unicodedata.normalize, "NFC"), map(str.strip, distinct)))
    if tidy == distinct.tolist() and values.dtype == object:
        return codes, distinct
    merged, names = pd.factorize(objects(tidy))
    return merged[codes], names


def stripped(values: Column) -> Column:
    """Return a column of names as strings, with composed accents and no spaces around them."""
    codes, names = coded(values)
    return np.asarray(names[codes])


def plain_column(values: Column) -> Column:
    """Return a column as numbers, truth values or text, whichever format it came from.

    A column that already has another type, such as dates or categories, stays as it is.
    """
    if values.dtype != object and not isinstance(values.dtype, pd.StringDtype):
        return values
    if is_text(values):
        return values
    kind = infer_dtype(values, skipna=True)
    whole = (one for one in values if isinstance(one, int))
    if kind == "floating" or (
        kind == "mixed-integer-float" and max(map(abs, whole), default=0) < 2**53
    ):
        return np.where(pd.isna(values), np.nan, values).astype(float)
    if kind in ("integer", "boolean") and all(abs(one) < 2**63 for one in values[pd.notna(values)]):
        typed: Column = pd.array(values, "Int64" if kind == "integer" else "boolean")
        return typed if pd.isna(values).any() else np.asarray(typed)
    return text_column(values)
