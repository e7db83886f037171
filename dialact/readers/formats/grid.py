"""From rows of cells under a header, as in CSV and Excel, to a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from dialact.models.errors import InputError
from dialact.readers.columns import HeaderNames, simplify, unused_name
from dialact.readers.notes import Notes, quote
from dialact.readers.table import Column, Table, batches, check_size

NumberedRow = tuple[int, list[str]]


def read_grid(
    source: str,
    header: Sequence[str],
    rows: Iterable[NumberedRow],
    expected: HeaderNames,
    notes: Notes,
    unit: str = "line",
) -> Table:
    """Gather numbered rows into columns, leaving out empty rows and repeats of the header."""
    header = list(header)
    width = len(header)
    blocks: list[list[Column]] = [[] for _ in header]
    places: list[int] = []
    overlong: list[tuple[str, int]] = []

    def mend(place: int, cells: list[str]) -> bool:
        """Bring a row to the header's width in place, and return whether it is an utterance."""
        where = f"{source}, {unit} {place:,}"
        if not "".join(cells).strip():
            notes.left_out("empty row(s)")
            return False
        if cells == header and width > 1:
            notes.left_out("repeat(s) of the header")
            return False
        # Editors and Excel trim empty cells from the end of a row, but a row that stops short
        # of its text is a footer or the rest of a broken line.
        lacks_text = expected.needed.intersection(map(simplify, header[len(cells) :]))
        if lacks_text or "".join(cells[width:]).strip():
            raise _wrong_width(where, len(cells), width)
        if len(cells) < width:
            notes.say("Filled short rows with empty cells at the end", where)
        elif len(cells) > width:
            overlong.append((where, len(cells)))
        cells[:] = cells[:width] + [""] * (width - len(cells))
        return True

    for batch in batches(rows):
        # Nearly every row passes the first test, which keeps this loop fast.
        kept = [
            row
            for row in batch
            if (len(cells := row[1]) == width and cells[0].strip() and cells != header)
            or mend(*row)
        ]
        if kept:
            numbers, grid = zip(*kept, strict=True)
            places += numbers
            check_size(source, len(places), width)
            for block, values in zip(blocks, zip(*grid, strict=True), strict=True):
                block.append(_shared(values))
    # A separator after every row is a habit of the program that wrote them. On some rows only,
    # it shows that one in the text has pushed the cells along.
    if overlong and (len(overlong) < len(places) or len({size for _, size in overlong}) > 1):
        raise _wrong_width(*max(overlong, key=lambda row: row[1]), width)
    columns = [np.concatenate(block) if block else np.empty(0, object) for block in blocks]
    return Table(source, name_columns(source, header, columns, expected), np.array(places), unit)


def _shared(cells: Sequence[str]) -> Column:
    """Return a column that stores each repeat of an id, a speaker or a short reply once."""
    shared: dict[str, str] = {}
    return np.fromiter(map(shared.setdefault, cells, cells), object, len(cells))


def _wrong_width(where: str, size: int, width: int) -> InputError:
    return InputError(
        f"{where} has {size} cell{'s' * (size > 1)} where the header has {width}. Put quotes "
        "around text that holds the separator or a line break, or remove the line."
    )


def name_columns(
    source: str, header: Sequence[str], columns: Sequence[Column], expected: HeaderNames
) -> dict[str, Column]:
    """Give each column a name of its own, and drop those with neither a name nor a value."""
    named: dict[str, Column] = {}
    for number, (cell, values) in enumerate(zip(header, columns, strict=True), 1):
        name = " ".join(cell.split()) if "\n" in cell else cell.strip()
        if name in named and simplify(name) in expected.supporting:
            raise InputError(f"{source} has two columns called {quote(name)}. Rename one.")
        if name or any(map(str.strip, map(str, values))):
            named[unused_name(name or f"column_{number}", named)] = values
    return named
