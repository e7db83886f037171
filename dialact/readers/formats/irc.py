"""IRC logs: ``[09:00] <nick> text``."""

import re

from dialact.models.errors import InputError
from dialact.readers.formats.fields import NOTICE
from dialact.readers.notes import Notes
from dialact.readers.table import Table

NAME = "an IRC log"

TIME = r"(?:\[?(?P<time>(?:[\d/.-]{6,10}[ T])?\d\d?:\d\d(?::\d\d)?)\]?\s+)"
MESSAGE = re.compile(rf"{TIME}?<[ @+%&~]?(?P<nick>[^\s<>][^<>]{{0,39}})>(?:\s(?P<text>.*))?")
ACTION = re.compile(rf"{TIME}?\s*\*\s+(?P<nick>\S+) (?P<text>.*)")
SERVER_LINE = re.compile(rf"{TIME}?\s*(?:===|\*\*\*|-!-|-->|<--|---).*")


def recognises(lines: list[str]) -> bool:
    """Tell whether most of the first lines, apart from the server's, name a nick in brackets."""
    top = [line for line in lines[:200] if line.strip() and not SERVER_LINE.fullmatch(line)]
    said = [found for line in top if (found := MESSAGE.fullmatch(line)) and found["text"]]
    return 2 * len(said) > len(top) and not any(f"</{one['nick']}>" in one[0] for one in said)


def read_log(source: str, lines: list[str], notes: Notes) -> Table:
    """Read a log, which is one dialogue."""
    rows = []
    for place, line in enumerate(lines, 1):
        if found := MESSAGE.fullmatch(line) or ACTION.fullmatch(line):
            row = {"speaker": found["nick"], "text": (found["text"] or "").strip()}
            rows.append((place, row | ({"time": found["time"]} if found["time"] else {})))
        elif SERVER_LINE.fullmatch(line):
            notes.left_out(NOTICE)
        elif line.strip():
            raise InputError(
                f"{source}, line {place:,} is not a message such as '[09:00] <ann> Hello', as the "
                "others are. Correct or remove it."
            )
    return Table.from_records(source, rows, NAME)
