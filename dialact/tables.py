"""Tables written in the format that a file's name shows, with users' text kept as text."""

import io
import math
from collections.abc import Mapping
from datetime import date
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialact.extras import require
from dialact.files import PathLike, replacing
from dialact.models.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH, EXACT_DIGITS = 1_048_576, 16_384, 32_767, 15
"""Excel's limits."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_RISKY_STARTS = frozenset((*_FORMULA_STARTS, "'", " "))
_ROWS_AT_ONCE = 20_000


def table_format(path: PathLike) -> str:
    """Return the suffix of a table that can be written. Call it before the work starts."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} must end in one of {', '.join(SUFFIXES)}, to show its format.")
    if suffix == ".parquet":
        require("pyarrow", "parquet")
    return suffix


def write_table(table: "pd.DataFrame", path: PathLike, *, sheet: str = "utterances") -> None:
    """Write a table, with any named index, as CSV, TSV, Parquet or a workbook of one `sheet`."""
    suffix, table = table_format(path), with_index_columns(table)
    if suffix == ".xlsx":
        write_workbook({sheet: table}, path)
    elif suffix == ".parquet":
        _write_parquet(table, path)
    else:
        _write_delimited(table, path, "\t" if suffix == ".tsv" else ",")


def with_index_columns(table: "pd.DataFrame") -> "pd.DataFrame":
    """Add the named levels of a table's index as its last columns, since files hold no index."""
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.assign(**{str(name): table.index.get_level_values(name) for name in levels})


def _write_delimited(table: "pd.DataFrame", path: PathLike, separator: str) -> None:
    """Write what `DataFrame.to_csv` would, made safe. Working by columns is four times as fast."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.write(separator.join(_fields(list(map(str, table.columns)), separator)) + "\r\n")
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_column_fields(column, separator) for _, column in rows.items()]
            if len(columns) == 1:  # An empty cell would be a blank line, which readers skip.
                columns = [[field or '""' for field in columns[0]]]
            file.write("\r\n".join(map(separator.join, zip(*columns, strict=True))) + "\r\n")


def _column_fields(column: "pd.Series", separator: str) -> list[str]:
    import numpy as np
    from pandas.api.types import infer_dtype

    if column.dtype.kind != "O":
        codes, values = column.factorize()
        texts = np.asarray(values).astype(str) if values.dtype.kind == "f" else values.astype(str)
        return list(np.array([*texts.tolist(), ""], object)[codes].tolist())
    cells = column.to_numpy(object)
    if infer_dtype(cells, skipna=False) == "string":
        return _fields(cells.tolist(), separator)
    return _fields(list(map(str, np.where(column.isna(), "", cells))), separator)


def _fields(texts: list[str], separator: str) -> list[str]:
    """Protect and quote the texts that need it."""
    if not _RISKY_STARTS.isdisjoint(map(itemgetter(slice(1)), texts)):
        texts = [spreadsheet_safe(text) if text[:1] in _RISKY_STARTS else text for text in texts]
    together = "".join(texts)
    if not any(mark in together for mark in (separator, '"', "\r", "\n")):
        return texts
    return [
        '"' + text.replace('"', '""') + '"'
        if separator in text or '"' in text or "\n" in text or "\r" in text
        else text
        for text in texts
    ]


def spreadsheet_safe(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would evaluate. Numbers stay numbers.

    Text that looks protected already gets one more, so that a reader can take exactly one off.
    """
    if not isinstance(cell, str) or not cell.lstrip("' ").startswith(_FORMULA_STARTS):
        return cell
    is_negative_number = cell[0] == "-" and cell[1:].replace(".", "", 1).isdecimal()
    return cell if is_negative_number else f"'{cell}"


def _write_parquet(table: "pd.DataFrame", path: PathLike) -> None:
    import pyarrow

    typed = table.rename(columns=str)
    for position, (_, column) in enumerate(table.items()):
        try:
            pyarrow.array(column)
        except (pyarrow.ArrowException, OverflowError):
            # A Parquet column has one type, and text is the one that can hold any mixture.
            typed.isetitem(position, column.astype(object).map(str, na_action="ignore"))
    with replacing(path) as temporary:
        typed.to_parquet(temporary, index=False)


def write_workbook(sheets: Mapping[str, "pd.DataFrame"], path: PathLike) -> None:
    """Write an Excel workbook, in which no text becomes a formula, a link or a number."""
    import xlsxwriter

    for table in sheets.values():
        if len(table) >= SHEET_ROWS or len(table.columns) > SHEET_COLUMNS:
            raise InputError(
                f"A sheet of {path} can hold {SHEET_ROWS - 1:,} rows of {SHEET_COLUMNS:,} columns, "
                f"not {len(table):,} of {len(table.columns):,}. Write .csv or .parquet instead."
            )
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with replacing(path) as temporary:
        content = io.BytesIO()
        with xlsxwriter.Workbook(content, options) as workbook:
            for name, table in sheets.items():
                _fill_sheet(workbook, name, table)
        temporary.write_bytes(content.getbuffer())


def _fill_sheet(workbook: Any, name: str, table: "pd.DataFrame") -> None:
    sheet, bold = workbook.add_worksheet(name), workbook.add_format({"bold": True})
    for position, (header, column) in enumerate(table.items()):
        sheet.write_string(0, position, str(header), bold)
        cells = column.astype(object).where(column.notna(), "").tolist()
        for row, cell in enumerate(cells, 1):
            if _write_cell(sheet, row, position, cell):
                raise InputError(
                    f"Row {row:,} of {header!r} has more than the {CELL_LENGTH:,} characters "
                    "that a cell of a workbook holds. Write .csv or .parquet instead."
                )
        longest = max(len(str(cell)) for cell in [header, *cells[:1000]])
        sheet.set_column(position, position, min(longest + 3, 80))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(len(table.columns) - 1, 0))


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> Any:
    """Write a cell in its own type where Excel keeps that exactly, and otherwise as text."""
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    is_short_integer = isinstance(cell, int) and abs(cell) < 10**EXACT_DIGITS
    if is_short_integer or (isinstance(cell, float) and math.isfinite(cell)):
        return sheet.write_number(row, column, cell)
    if isinstance(cell, date) and cell.year > 1900 and getattr(cell, "tzinfo", None) is None:
        return sheet.write_datetime(row, column, cell)
    return (text := str(cell)) and sheet.write_string(row, column, text)
