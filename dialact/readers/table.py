"""The rows of one source, in the form that every format's reader hands over."""

import datetime
import json
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, Shaped

from dialact.models.errors import InputError
from dialact.readers.options import MAX_COLUMNS, MAX_ROWS

Column = Shaped[np.ndarray, " row"]
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, and where in the source each row came from.

    Attributes
    ----------
    source
        The file, sheet or object, as messages name it.
    columns
        Arrays of Python strings. A DataFrame's keep their own values.
    places
        The number of the line, row or record that each row came from.
    unit
        What `places` counts.
    in_order
        Whether the format itself fixes the order, so that no order column is looked for.
    """

    source: str
    columns: dict[str, Column]
    places: Int[np.ndarray, " row"]
    unit: str = "line"
    in_order: bool = False

    @classmethod
    def from_records(
        cls,
        source: str,
        records: Iterable[tuple[int, Mapping[str, Any]]],
        unit: str = "line",
        in_order: bool = True,
    ) -> Self:
        """Build from pairs of a place and a row. Rows need not have the same keys."""
        parts = []
        places: list[int] = []
        for batch in batches(records):
            places += [place for place, _ in batch]
            names = dict.fromkeys(name for _, row in batch for name in row)
            check_size(source, len(places), len(names))
            parts.append(
                {str(name): text_column([row.get(name) for _, row in batch]) for name in names}
            )
        return cls(source, stack(parts), np.array(places, int), unit, in_order)

    def __len__(self) -> int:
        return len(self.places)

    def where(self, row: int) -> str:
        """Name the place of a row, for a message."""
        return f"{self.source}, {self.unit} {self.places[row]:,}"

    def select(self, keep: Bool[np.ndarray, " row"]) -> Self:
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


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Take a few hundred items at a time.

    Rows that are freed this soon cost no memory, and seldom wake the garbage collector.
    """
    iterator = iter(items)
    while batch := list(islice(iterator, 500)):
        yield batch


def stack(parts: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    """Put sets of columns end to end. A column is empty where a part lacks it."""
    names = dict.fromkeys(name for part in parts for name in part)
    check_size("The input", 0, len(names))
    sizes = [len(next(iter(part.values()))) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else constant("", size)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name in names
    }


def constant(text: str, size: int) -> Column:
    """Return a column that repeats one string."""
    return np.repeat(np.array([text], object), size)


def text_column(values: Sequence[Any] | Column) -> Column:
    """Return values of any type as a column of strings."""
    return share_strings(_as_strings(values))


def share_strings(texts: Sequence[str] | Column) -> Column:
    """Return a column that stores each repeat of an id, a speaker or a short reply once."""
    shared: dict[str, str] = {}
    return np.fromiter(map(shared.setdefault, texts, texts), object, len(texts))


def _as_strings(values: Sequence[Any] | Column) -> Sequence[str] | Column:
    return values if set(map(type, values)) == {str} else [cell_text(value) for value in values]


def cell_text(value: Any) -> str:
    """Spell a value as its CSV export would: 7.0 is ``7``, and a missing value is empty."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        return cell_text(value.total_seconds())
    return str(value)


def stripped(values: Column) -> Column:
    """Return a column of names as strings, with composed accents and no spaces around them."""
    names = _as_strings(values)
    tidy = {name: unicodedata.normalize("NFC", name.strip()) for name in set(names)}
    return np.fromiter(map(tidy.get, names), object, len(names))
