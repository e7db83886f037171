"""Logs in which a line of a fixed shape opens each message, and other lines continue it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Protocol

from dialact.readers.notes import Notes
from dialact.readers.table import Table

TITLE_LINES = 5
"""How many lines may stand above the first message."""
TIMED_TURN = re.compile(r"^[\[(]?\d+:\d|\d[:.]\d\d.{0,100}?:\s+\S")
"""What tells a turn from a title."""

Message = tuple[int, re.Match[str], list[str]]
"""The number of an opening line, its match, and the lines that follow it."""


class Log(Protocol):
    """A module that reads one program's log."""

    def recognises(self, lines: list[str]) -> bool:
        """Tell whether the lines have this log's signature."""

    def read_log(self, source: str, lines: list[str], notes: Notes) -> Table:
        """Read the lines, which are one dialogue."""


def first_opening(opening: re.Pattern[str], lines: list[str]) -> re.Match[str] | None:
    """Return the match of the first opening line, if it is at the top with no turns above it."""
    for line in islice(filter(str.strip, lines), TITLE_LINES + 1):
        if found := opening.match(line):
            return found
        if TIMED_TURN.search(line):  # It has another shape, so this is another format.
            break
    return None


def messages(
    openings: Iterable[re.Match[str] | None], lines: list[str], notes: Notes
) -> Iterator[Message]:
    """Yield each message, given the match of each line that opens one."""
    message: Message | None = None
    for place, (found, line) in enumerate(zip(openings, lines, strict=True), 1):
        if found:
            if message:
                yield message
            message = (place, found, [])
        elif message:
            message[2].append(line)
        elif line.strip():
            notes.left_out("line(s) before the first speaker")
    if message:
        yield message
