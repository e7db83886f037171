"""Text for a terminal, in which users' words cannot move the cursor or restyle the screen."""

import re
import unicodedata
from collections.abc import Sequence

# C0 and C1 controls, which start escape sequences, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, width: int | None = None) -> str:
    """Return `text` on one line with its control characters spelled out, cut to `width` cells."""
    line = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))
    if width is None or _cells(line) <= width:
        return line
    line = line[:width]
    while _cells(line) >= width:
        line = line[:-1]
    return f"{line}…"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows in aligned columns."""
    widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(_padded, row, widths)).rstrip() for row in rows)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _cells(text))


def _cells(text: str) -> int:
    """Measure text as a terminal draws it: Japanese and Chinese characters take two cells."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
