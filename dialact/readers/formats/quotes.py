"""Quotes in CSV and TSV files, which must not swallow rows."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from dialact.models.errors import InputError
from dialact.readers.formats.grid import NumberedRow
from dialact.readers.notes import Notes
from dialact.readers.options import MAX_FILE_BYTES


@dataclass(frozen=True)
class Layout:
    """Where the header is and what parts its cells.

    Attributes
    ----------
    sureness
        As `HeaderNames.find` gives it.
    header_index, body_index
        The lines, counted from 0, on which the header and the first row start.
    padded
        Whether a space follows each separator.
    wraps_cells
        Whether some cell shows that a program wrote the file, and wrapped the cells that need it.
    """

    sureness: int
    header_index: int
    body_index: int
    header: list[str]
    separator: str
    padded: bool
    wraps_cells: bool = False


@contextmanager
def cells_of_any_length() -> Iterator[None]:
    """Lift the csv module's limit on a cell, which is shared by the whole process."""
    before = csv.field_size_limit(MAX_FILE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def has_wrapped_cell(text: str, separator: str) -> bool:
    """Whether a cell on one line is in quotes that it needs, for a separator or a quote in it."""
    mark = re.escape(separator)
    needed = rf'(?:^|{mark})"[^"\n{mark}]*+(?:{mark}|"")(?:[^"\n]|"")*+"(?:{mark}|$)'
    return '"' in text and re.search(needed, text, re.MULTILINE) is not None


def quotes_of_tsv(source: str, lines: list[str], layout: Layout, notes: Notes) -> str | None:
    """Return ``"text"`` for a tab-separated file that was written with no quoting at all.

    Spreadsheets wrap every cell that holds a quote, while scripts just join cells with tabs. The
    file is of the second kind if it has a quote that no spreadsheet would write, and no cell that
    only a spreadsheet would.
    """
    if '"' in lines[layout.header_index]:
        return None
    first_bare = None
    wrapped = re.compile(r'"(?:[^"]++|"")*+"')
    for number, line in islice(enumerate(lines, 1), layout.body_index, None):
        if '"' not in line:
            continue
        cells = line.split("\t")
        for cell in cells:
            if wrapped.fullmatch(cell):
                if '""' in cell[1:-1]:
                    return None
            elif '"' in cell:
                first_bare = first_bare or number
                if _opens_true_cell(cell, cells, lines, number, layout):
                    return None
    if first_bare is None:
        return None
    notes.say(
        "Quotes were read as text, since not all wrap a cell", f"{source}, line {first_bare:,}"
    )
    return "text"


def _opens_true_cell(
    cell: str, cells: list[str], lines: list[str], number: int, layout: Layout
) -> bool:
    """Whether an open quote goes with a tab or line break inside a cell, not with whole rows."""
    if not re.fullmatch(r'"(?:[^"]++|"")*+', cell):
        return False
    width = len(layout.header)
    following = next((line for line in lines[number : number + 100] if line.strip()), None)
    return len(cells) != width or (following is not None and following.count("\t") < width - 1)


def quoted_rows(
    source: str, lines: list[str], layout: Layout, notes: Notes, trusted: bool
) -> Iterator[NumberedRow]:
    """Yield rows under spreadsheet quoting, each with the line on which it starts."""
    above = layout.body_index
    reader = csv.reader(
        (f"{line}\n" for line in islice(lines, above, None)),
        delimiter=layout.separator,
        skipinitialspace=layout.padded,
        strict=True,
    )
    start = above + 1
    try:
        for cells in reader:
            end = above + reader.line_num
            if end > start and not trusted:
                if holds_rows(cells, lines[max(above, start - 4) : start - 1], layout):
                    raise _stray_quote(source, start, f"swallows the rows down to line {end:,}")
                notes.say("Quoted text runs over several lines", f"{source}, line {start:,}")
            yield start, cells
            start = end + 1
    except csv.Error:
        raise _stray_quote(source, start, "does not close at the cell's end") from None


def _stray_quote(source: str, line: int, problem: str) -> InputError:
    return InputError(
        f"{source}, line {line:,}: a quote opens a cell and {problem}. Wrap the cell in quotes "
        'and double those inside it (""), or pass --quotes text if no cell is wrapped.'
    )


def holds_rows(cells: list[str], before: list[str], layout: Layout) -> bool:
    """Whether a cell of several lines is really the end of one row and the start of others.

    Two stray quotes can pair up into a well-formed cell. Its lines then have the separators that
    such rows would, and these differ from the commas of prose: they part cells like those of the
    rows nearby or, in a file that may have no quoting at all, no space follows them.
    """
    separator, width = layout.separator, len(layout.header)
    unspaced = re.compile(rf"{re.escape(separator)}(?! |\d{{3}}\b)")
    nearby = [cells, *(line.split(separator) for line in before)]
    seen = {(column, _shape(cell)) for row in nearby for column, cell in enumerate(row)}
    for column, cell in enumerate(cells):
        if "\n" not in cell or width == 1:
            continue
        first, *middle, last = cell.split("\n")
        after = width - 1 - column
        needs = [(first, after), *((line, width - 1) for line in middle if line), (last, column)]
        if any(line.count(separator) < need for line, need in needs):
            continue
        hidden = [
            *enumerate(first.rsplit(separator, after)[1:], column + 1),
            *enumerate(last.split(separator)[:column]),
        ]
        if (
            separator == "\t"
            or layout.padded
            or (not layout.wraps_cells and all(unspaced.search(one) for one, need in needs if need))
            or all((at, _shape(value)) in seen for at, value in hidden)
        ):
            return True
    return False


def _shape(cell: str) -> str:
    """Blur the numbers in a cell, so that one id or time looks like the next."""
    return re.sub(r"\d+", "0", cell)
