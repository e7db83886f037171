"""DataFrames, whose rows are utterances or whole dialogues."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dialact.readers.columns import HeaderNames
from dialact.readers.formats.documents import read_numbered
from dialact.readers.formats.exports import recognise_export
from dialact.readers.formats.grid import name_columns
from dialact.readers.formats.lists import holds_dialogue
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.table import Column, Table, check_size, is_filled, is_nested


def read_frame(
    source: str, frame: pd.DataFrame, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    """Read a frame. Each row's place is its number from 1, and a named index counts as columns."""
    check_size(source, *frame.shape)
    named_levels = [name for name in frame.index.names if name and name not in frame.columns]
    if named_levels:
        frame = frame.reset_index(named_levels)
    header = [str(name) for name in frame.columns]
    named = name_columns(source, header, [_values(column) for _, column in frame.items()], expected)
    first = {name: _as_json(values[0]) for name, values in named.items() if len(values)}
    is_nested_frame = any(map(is_nested, first.values())) and (
        holds_dialogue(first, options) or recognise_export(first) or not expected.find([header])[0]
    )
    if is_nested_frame or options.query is not None:
        rows = zip(*named.values(), strict=True)
        records = (_as_json(dict(zip(named, row, strict=True))) for row in rows)
        return read_numbered(source, enumerate(records, 1), "row", options, notes)
    table = Table(source, named, np.arange(1, len(frame) + 1), "row")
    has_values = frame.notna().any(axis=1).to_numpy()
    notes.left_out("empty row(s)", int((~has_values).sum()))
    return table.select(has_values)


def _values(column: pd.Series) -> Column:
    """Copy a column, with its own type."""
    values: Column = (
        column.to_numpy()
        if column.dtype.kind in "biufO" and isinstance(column.dtype, np.dtype)
        else column.array
    )
    return values.copy()


def _as_json(value: Any) -> Any:
    """Return a cell as JSON would hold it: with lists for arrays, and no keys for missing values.

    Parquet gives every message each key that any message has.
    """
    if isinstance(value, Mapping):
        return {
            key: _as_json(one)
            for key, one in value.items()
            if is_nested(one) or isinstance(one, str) or is_filled(one)
        }
    if isinstance(value, np.ndarray | list):
        return [_as_json(one) for one in value]
    return value.item() if isinstance(value, np.number | np.bool_) else value
