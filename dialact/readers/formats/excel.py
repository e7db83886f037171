"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import HEADER_SEARCH_ROWS, HeaderNames, find_column
from dialact.readers.files import File, check_bytes, unreadable
from dialact.readers.formats.grid import NumberedRow, read_grid
from dialact.readers.notes import Notes, abridge, quote
from dialact.readers.options import ReadOptions
from dialact.readers.table import Table, cell_text


def read_workbook(
    file: File, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> dict[str, Table]:
    """Read the chosen sheet, or every visible one that has the expected header, by name."""
    sheets = _load_sheets(file, options.sheet, notes)
    tops = {
        name: [list(map(cell_text, row)) for row in islice(_cells(sheet), HEADER_SEARCH_ROWS)]
        for name, sheet in sheets.items()
    }
    headers = {name: expected.find(top) for name, top in tops.items() if top}
    # With no header anywhere, the first sheet goes on, so that the error can list its columns.
    surest = min(2, max((sureness for sureness, _ in headers.values()), default=0))
    wanted = [name for name in headers if headers[name][0] >= surest][: None if surest else 1]
    tables = {}
    for name, (_, index) in headers.items():
        source, header = f"{file}, sheet {quote(name)}", tops[name][index]
        if name not in wanted:
            notes.say("Passed over sheets that hold no table of utterances", source)
            continue
        notes.left_out("line(s) above a header", sum(any(row) for row in tops[name][:index]))
        rows = _rows(source, sheets[name], header, index, options)
        table = read_grid(source, header, rows, expected, notes, "row")
        tables[name] = replace(table, format="a workbook")
    return tables or {"": Table.from_records(str(file), [])}


def _load_sheets(file: File, chosen: str | None, notes: Notes) -> dict[str, Any]:
    import python_calamine as calamine

    contents = io.BytesIO(file.read_bytes())
    try:
        if zipfile.is_zipfile(contents):
            with zipfile.ZipFile(contents) as archive:
                check_bytes(file, sum(member.file_size for member in archive.infolist()))
        contents.seek(0)
        with calamine.load_workbook(contents) as book:
            if chosen is not None and chosen not in book.sheet_names:
                raise InputError(
                    f"{file} has no sheet {quote(chosen)}; its sheets are "
                    f"{abridge([quote(name) for name in book.sheet_names], 12)}."
                )
            visible = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            if chosen is None:
                notes.left_out("hidden sheet(s)", len(book.sheet_names) - len(names))
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=True)
                for name in ([chosen] if chosen else names)
            }
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise unreadable(file, "a workbook", error) from error


def _cells(sheet: Any) -> Iterator[list[Any]]:
    """Yield the rows from the sheet's first, each from the first column that has a value."""
    if sheet.start is not None:
        yield from sheet.iter_rows(preserve_errors=True)


def _rows(
    source: str, sheet: Any, header: list[str], header_index: int, options: ReadOptions
) -> Iterator[NumberedRow]:
    """Yield the rows below the header. A merged cell's value runs down, unless it is the text."""
    from python_calamine import CellError

    needed = [find_column(header, role, None) for role in ("text", "speaker", "dialogue")]
    text = options.column("text") or needed[0]
    left, merges = sheet.start[1], _merged_rows(sheet)
    merged: dict[int, tuple[int, str]] = {}
    for row, values in islice(enumerate(_cells(sheet)), header_index + 1, None):
        for column, value in enumerate(values):
            if isinstance(value, CellError) and header[column] in (text, *needed[1:]):
                raise InputError(
                    f"{source}, cell {_column_letters(left + column)}{row + 1} holds the error "
                    f"{value.value} in place of its {header[column]}. Excel takes a cell that "
                    "starts with =, + or - for a formula: put an apostrophe before it."
                )
        cells = list(map(cell_text, values))
        for column, last in merges.get(row, ()):
            if 0 <= column - left < len(cells) and header[column - left] != text:
                merged[column - left] = (last, cells[column - left])
        for column, (last, value) in merged.items() if any(cells) else ():
            if row <= last:
                cells[column] = value
        yield row + 1, cells


def _merged_rows(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Return the column and the last row of each merged cell, by its first row."""
    from python_calamine import MergedCellsNotSupported

    merges = defaultdict(list)
    try:
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            merges[top].append((column, bottom))
    except MergedCellsNotSupported:  # In OpenDocument.
        return {}
    return merges


def _column_letters(column: int) -> str:
    higher, last = divmod(column, 26)
    return (_column_letters(higher - 1) if higher else "") + chr(ord("A") + last)
