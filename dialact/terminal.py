"""Text for a terminal, in which users' words cannot move the cursor or restyle the screen."""

import re
from collections.abc import Sequence

# C0 and C1 controls, which start escape sequences, and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, width: int | None = None) -> str:
    """Return `text` on one line with its control characters spelled out, cut to `width` cells."""
    line = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))
    if width is None:
        return line
    import wcwidth

    # Japanese and Chinese characters take two cells, and a combining mark none.
    fits = wcwidth.width(line) <= width
    return line if fits else wcwidth.clip(line, 0, width - 1, fillchar="") + "…"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows in aligned columns."""
    from tabulate import tabulate

    return tabulate(rows, tablefmt="plain", disable_numparse=True, preserve_whitespace=True)
