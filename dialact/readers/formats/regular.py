"""The quick way through a regular CSV or TSV file, by pandas' parser.

That parser pads short rows and forgives stray quotes, so it is given only files that have neither.
Any other goes row by row through `read_grid`, which gives the same table or names the line.
"""

import io

import numpy as np
import pandas as pd
from jaxtyping import Int, UInt8

from dialact.readers.columns import HeaderNames
from dialact.readers.formats.grid import name_columns
from dialact.readers.formats.quotes import Layout, holds_rows
from dialact.readers.notes import Notes
from dialact.readers.table import Table, check_size, objects

Bytes = UInt8[np.ndarray, " byte"]
Offsets = Int[np.ndarray, " found"]

SMALLEST_FILE = 20_000
"""Characters below which starting the parser costs more than it saves."""
QUOTE, NEWLINE = b'"\n'


def read_regular(
    source: str, text: str, layout: Layout, quotes: str | None, expected: HeaderNames, notes: Notes
) -> Table | None:
    """Return the table, or None unless every row is whole and every quote wraps a cell."""
    width = len(layout.header)
    if len(text) < SMALLEST_FILE or width == 1 or layout.padded or not layout.separator.isascii():
        return None
    data = (text if text.endswith("\n") else text + "\n").encode()
    start = 0
    for _ in range(layout.body_index):
        start = data.index(b"\n", start) + 1
    body = np.frombuffer(data, np.uint8, offset=start)
    newlines, marks, separators = _offsets(body, NEWLINE, QUOTE, ord(layout.separator))
    if len(marks) and (quotes == "text" or not _wrap_cells(body, marks, ord(layout.separator))):
        return None
    marks_before = np.searchsorted(marks, newlines)
    ends = np.flatnonzero(marks_before % 2 == 0)
    in_quotes = np.cumsum(np.append(0, np.diff(np.searchsorted(separators, marks))[::2]))
    before = np.searchsorted(separators, newlines[ends]) - in_quotes[marks_before[ends] // 2]
    widths = np.diff(before, prepend=0) + 1
    blank = np.diff(newlines[ends], prepend=-1) == 1
    if blank.all() or np.any(widths[~blank] != width) or data.startswith(b"\xef\xbb\xbf", start):
        return None
    check_size(source, int((~blank).sum()), width)
    stream = io.BytesIO(data)
    stream.seek(start)
    frame = pd.read_csv(
        stream,
        sep=layout.separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
    )
    columns = [column.to_numpy() for _, column in frame.items()]
    num_lines = np.diff(ends, prepend=-1)
    places = layout.body_index + ends - num_lines + 2
    # Empty rows and repeats of the header show in the first cell.
    firsts = [one for one in set(columns[0]) if not one.strip() or one == layout.header[0]]
    unusual = ~blank & (np.isin(columns[0], objects(firsts)) if firsts else False)
    for row in np.flatnonzero(unusual | (num_lines > 1)).tolist():
        cells = [column[row] for column in columns]
        if not "".join(cells).strip() or cells == layout.header:
            return None
        if num_lines[row] > 1 and quotes is None:
            first = ends[row] - num_lines[row]
            above = body[newlines[first - 3] + 1 if first > 2 else 0 : newlines[max(first, 0)]]
            if holds_rows(
                cells, above.tobytes().decode().split("\n") if first >= 0 else [], layout
            ):
                return None
    for place in places[num_lines > 1].tolist() if quotes is None else ():
        notes.say("Quoted text runs over several lines", f"{source}, line {place:,}")
    notes.left_out("empty row(s)", int(blank.sum()))
    return Table(source, name_columns(source, layout.header, columns, expected), places).select(
        ~blank
    )


def _offsets(body: Bytes, *values: int) -> list[Offsets]:
    """Return where each of some bytes is. Blocks that fit the processor's cache make this quick."""
    found: list[list[Offsets]] = [[np.empty(0, int)] for _ in values]
    for start in range(0, len(body), 2**18):
        block = body[start : start + 2**18]
        for offsets, value in zip(found, values, strict=True):
            offsets.append(np.flatnonzero(block == value) + start)
    return list(map(np.concatenate, found))


def _wrap_cells(body: Bytes, marks: Offsets, separator: int) -> bool:
    """Whether quotes stand only at both ends of a cell, or doubled inside it."""
    # The body ends in a newline, which so stands before its first byte too.
    outside = np.append(body[marks[::2] - 1], body[marks[1::2] + 1])
    return len(marks) % 2 == 0 and bool(np.isin(outside, [separator, NEWLINE, QUOTE]).all())
