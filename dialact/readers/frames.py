"""Tables whose cells have types: DataFrames, Parquet files and Excel workbooks."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dialact.extras import require
from dialact.models.errors import InputError
from dialact.readers.columns import HEADER_SEARCH_ROWS, HeaderNames
from dialact.readers.files import check_bytes
from dialact.readers.grid import name_columns, read_grid
from dialact.readers.notes import Notes, abridge, quote
from dialact.readers.options import ReadOptions
from dialact.readers.records import holds_dialogue, read_records
from dialact.readers.table import Column, Table, cell_text, check_size, text_column


def read_frame(
    source: str, frame: pd.DataFrame, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    """Read a DataFrame whose rows are utterances, or dialogues with a column of messages."""
    check_size(source, *frame.shape)
    named_levels = [name for name in frame.index.names if name and name not in frame.columns]
    if named_levels:
        frame = frame.reset_index(named_levels)
    header = [str(name) for name in frame.columns]
    columns = [_values(column) for _, column in frame.items()]
    named = name_columns(source, header, columns, expected)
    if len(frame) and holds_dialogue({name: values[0] for name, values in named.items()}):
        rows = (dict(zip(named, row, strict=True)) for row in zip(*named.values(), strict=True))
        return read_records(source, enumerate(rows, 1), "row", options, notes)
    table = Table(source, named, np.arange(1, len(frame) + 1), "row")
    filled = frame.notna().any(axis=1).to_numpy()
    notes.left_out("empty row(s)", int((~filled).sum()))
    return table.select(filled)


def _values(column: pd.Series) -> Column:
    """Copy a column. NumPy's own types would round large ids beside gaps, and lose time zones."""
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return np.asarray(column.to_numpy(None if plain else object, copy=True))


def read_parquet(path: Path, options: ReadOptions, expected: HeaderNames, notes: Notes) -> Table:
    """Read a Parquet file, after its footer shows that it is within the limits."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    try:
        with parquet.ParquetFile(path) as file:
            footer = file.metadata
            check_size(str(path), footer.num_rows, footer.num_columns)
            groups = map(footer.row_group, range(footer.num_row_groups))
            check_bytes(path, sum(group.total_byte_size for group in groups))
            contents = file.read()
    except (arrow.ArrowException, OSError) as error:
        raise _unreadable(path, "a Parquet file", error) from error
    if contents.num_rows and holds_dialogue(contents.slice(0, 1).to_pylist()[0]):
        rows = (row for batch in contents.to_batches(1000) for row in batch.to_pylist())
        return read_records(str(path), enumerate(rows, 1), "row", options, notes)
    frame = contents.to_pandas(integer_object_nulls=True)
    table = read_frame(str(path), frame, options, expected, notes)
    return replace(table, columns={name: text_column(v) for name, v in table.columns.items()})


def read_workbook(
    path: Path, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> dict[str, Table]:
    """Read the chosen sheet, or every visible one that has the expected header, by name."""
    import python_calamine as calamine

    check_bytes(path, path.stat().st_size)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
            ]
            if options.sheet is not None and options.sheet not in book.sheet_names:
                raise InputError(
                    f"{path} has no sheet {quote(options.sheet)}; its sheets are "
                    f"{abridge([quote(name) for name in book.sheet_names], 12)}."
                )
            names = shown if options.sheet is None else [options.sheet]
            notes.left_out(
                "hidden sheet(s)", (len(book.sheet_names) - len(shown)) * (names is shown)
            )
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise _unreadable(path, "a workbook", error) from error

    tops = {
        name: list(islice(_sheet_rows(sheet), HEADER_SEARCH_ROWS)) for name, sheet in sheets.items()
    }
    headers = {name: expected.find(top) for name, top in tops.items() if top}
    # With no header anywhere, the first sheet goes on, so that the error can list its columns.
    surest = min(2, max((sureness for sureness, _ in headers.values()), default=0))
    wanted = [name for name in headers if headers[name][0] >= surest][: None if surest else 1]
    tables = {}
    for name, (_, index) in headers.items():
        source = f"{path}, sheet {quote(name)}"
        if name not in wanted:
            notes.say("Passed over sheets that hold no table of utterances", source)
            continue
        notes.left_out("line(s) above a header", sum(any(row) for row in tops[name][:index]))
        rows = islice(enumerate(_sheet_rows(sheets[name]), 1), index + 1, None)
        tables[name] = read_grid(source, tops[name][index], rows, expected, notes, "row")
    return tables


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    if sheet.start is not None:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell_text(value) for value in row]


def _unreadable(path: Path, kind: str, error: Exception) -> InputError:
    return InputError(f"{path} cannot be read as {kind}: {' '.join(str(error).split())}")
