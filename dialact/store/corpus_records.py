"""A corpus as plain values and arrays, with the index and types of the user's table."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.store.values import Record, fields_of


def corpus_record(corpus: Corpus) -> Record:
    """Record a corpus."""
    originals = corpus.originals
    return fields_of(corpus) | {
        "table": _columns_record(corpus.table),
        "originals": None
        if originals is None
        else {"columns": _columns_record(originals), "index": _index_record(originals.index)},
    }


def read_corpus(record: Record) -> Corpus:
    """Undo `corpus_record`."""
    table, originals = pd.concat(map(_column, record["table"]), axis=1), record.get("originals")
    if originals is not None:
        columns = {each["name"]: _column(each) for each in originals["columns"]}
        originals = pd.DataFrame(columns, table.index).set_axis(_index(originals["index"]))
    in_format_1: Record = {"split_sentences": "input_row" in table.columns}
    parts: Record = {"table": table, "originals": originals, "notes": tuple(record["notes"])}
    return Corpus(**in_format_1 | record | parts)


def _columns_record(table: pd.DataFrame) -> list[Record]:
    return [_column_record(name, column) for name, column in table.items()]


def _index_record(index: pd.Index) -> list[Record]:
    levels = map(index.get_level_values, range(index.nlevels))
    return [_column_record(_scalar(level.name), pd.Series(level.array)) for level in levels]


def _index(levels: list[Record]) -> pd.Index:
    columns = [_column(level) for level in levels]
    return pd.Index(columns[0]) if len(columns) == 1 else pd.MultiIndex.from_arrays(columns)


def _column_record(name: Any, column: pd.Series) -> Record:
    """Keep numbers and times as an array, and anything else as JSON scalars or else as text."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = _column_record(None, pd.Series(dtype.categories))
        codes = column.cat.codes.to_numpy()
        return {"name": name, "values": codes, "categories": categories, "ordered": dtype.ordered}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {
            "name": name,
            "values": column.dt.tz_convert(None).to_numpy(),
            "zone": str(dtype.tz),
        }
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return {"name": name, "values": np.asarray(column)}
    if (joined := _joined(column.to_numpy(object))) is not None:
        return {"name": name, "joined": joined, "dtype": str(dtype)}
    cells = column.astype(object).where(column.notna(), None).tolist()
    return {"name": name, "values": list(map(_scalar, cells)), "dtype": str(dtype)}


def _joined(cells: np.ndarray) -> np.ndarray | None:
    """Return texts as UTF-8 with a zero byte between them, which is far quicker than JSON."""
    with suppress(TypeError, UnicodeError):
        text = "\0".join(cells.tolist())
        if text.count("\0") == len(cells) - 1:
            return np.frombuffer(text.encode(), np.uint8)
    return None


def _scalar(cell: Any) -> Any:
    return cell if isinstance(cell, str | int | float | None) else str(cell)


def _column(record: Record) -> pd.Series:
    name = record["name"]
    values = str(record["joined"], "utf-8").split("\0") if "joined" in record else record["values"]
    if "categories" in record:
        categories = pd.Index(_column(record["categories"]))
        return pd.Series(
            pd.Categorical.from_codes(values, categories, record["ordered"]), name=name
        )
    column = pd.Series(values, name=name, dtype=getattr(values, "dtype", object))
    try:
        if "zone" in record:
            column = column.dt.tz_localize("UTC")
            return column.dt.tz_convert(record["zone"])
        return column.astype(record.get("dtype", column.dtype))
    except (TypeError, ValueError, LookupError, ImportError, NotImplementedError):
        return column  # A type that this machine lacks must not keep the fit from opening.
