"""CSV and TSV: the separator, the header, and the rows below it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from dialact.readers.columns import HEADER_SEARCH_ROWS, HeaderNames
from dialact.readers.formats.grid import NumberedRow, read_grid
from dialact.readers.formats.quotes import (
    Layout,
    cells_of_any_length,
    has_wrapped_cell,
    quoted_rows,
    quotes_of_tsv,
)
from dialact.readers.formats.regular import read_regular
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.table import Table, objects
from dialact.tables import spreadsheet_safe

SEPARATORS = "\t,;|"
HEADER_SEARCH_CHARACTERS = 2_000_000
LONGEST_HEADER = 10
"""The most lines over which the quoted cells of a header may run."""
RESULT_COLUMNS = {"cluster", "confidence"}


def read_delimited(
    source: str, text: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    """Read a CSV or TSV file."""
    top = _top_lines(text)
    layout = _find_layout(top, options, expected)
    wraps_cells = has_wrapped_cell(text[:HEADER_SEARCH_CHARACTERS], layout.separator)
    layout = replace(layout, wraps_cells=wraps_cells)
    above = [line for line in top[: layout.header_index] if line.strip(f' "{SEPARATORS}')]
    notes.left_out("line(s) above a header", len(above))
    table = read_regular(source, text, layout, options.quotes, expected, notes)
    if table is None:
        lines = text.removesuffix("\n").split("\n")
        with cells_of_any_length():
            rows = _rows(source, lines, layout, options.quotes, notes)
            table = read_grid(source, layout.header, rows, expected, notes)
    if table.columns.keys() >= RESULT_COLUMNS:
        columns = {
            _unprotected(name): objects([_unprotected(cell) for cell in values])
            for name, values in table.columns.items()
        }
        table = replace(table, columns=columns)
    return replace(table, format="TSV" if layout.separator == "\t" else "CSV")


def is_table(text: str, options: ReadOptions, expected: HeaderNames) -> bool:
    """Whether a ``.txt`` file is a table, as Excel's tab-delimited export is."""
    top = _top_lines(text)
    layout = _find_layout(top, options, expected)
    if ": " in top[layout.header_index]:
        return False
    # "Transcript" alone on a line is a title; "text" is a header.
    lone_header = options.text_column is not None or top[0].strip().casefold() == "text"
    return layout.sureness > 1 or (layout.sureness == 1 and lone_header)


def _top_lines(text: str) -> list[str]:
    most = HEADER_SEARCH_ROWS + LONGEST_HEADER
    return text[:HEADER_SEARCH_CHARACTERS].split("\n", most)[:most]


def _find_layout(top: list[str], options: ReadOptions, expected: HeaderNames) -> Layout:
    """Try each separator on the top of the file, and keep the one that shows a header."""
    separators = options.separator or SEPARATORS
    if not options.separator and (hint := re.fullmatch(r'"?sep=([^"])"?\1*', top[0], re.I)):
        separators = hint[1]
    layouts = []
    # A separator that is nowhere gives the same single column as any other such.
    for separator in [one for one in separators if any(one in line for line in top)] + [
        separators[0]
    ]:
        with cells_of_any_length():
            rows = [_row_at(top, at, separator) for at in range(min(len(top), HEADER_SEARCH_ROWS))]
        sureness, index = expected.find([cells for cells, _ in rows])
        line = top[index]
        padded = separator != "\t" and 0 < line.count(separator) == line.count(f"{separator} ")
        layouts.append(
            Layout(sureness, index, index + rows[index][1], rows[index][0], separator, padded)
        )
    # A header of one cell ties, and the tab wins: commas in such a file are text.
    return max(
        layouts,
        key=lambda at: (
            at.sureness,
            -at.header_index * at.sureness,
            len(at.header),
            at.separator == "\t",
        ),
    )


def _row_at(lines: list[str], index: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts on a line, and how many lines it takes."""
    if lines[index].count('"') % 2:
        following = (f"{line}\n" for line in lines[index : index + LONGEST_HEADER])
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            pass  # A stray quote, as in a title, takes no more than its own line.
    return next(csv.reader([lines[index]], delimiter=separator, skipinitialspace=True)), 1


def _rows(
    source: str, lines: list[str], layout: Layout, quotes: str | None, notes: Notes
) -> Iterator[NumberedRow]:
    if quotes is None and layout.separator == "\t":
        quotes = quotes_of_tsv(source, lines, layout, notes)
    if quotes != "text":
        return quoted_rows(source, lines, layout, notes, trusted=quotes == "spreadsheet")
    numbered = islice(enumerate(lines, 1), layout.body_index, None)
    return ((at, line.split(layout.separator)) for at, line in numbered)


def _unprotected(cell: str) -> str:
    """Take off the apostrophe with which dialact's own tables keep a cell from being a formula."""
    return cell[1:] if cell[:1] == "'" and spreadsheet_safe(cell[1:]) == cell else cell
