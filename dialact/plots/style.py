"""The colours, sizes and wording that every figure and page shares."""

import re
from functools import cache

import numpy as np

from dialact.terminal import plain

WIDTH, FONT_SIZE = 5.0, 9.5
"""In inches and points: a figure that is still legible when it is shrunk to fit a phone."""

INK, MUTED, RULE, WASH = "#1d2330", "#5d6678", "#c9ced8", "#f0f2f5"

CHAIN_COLOURS = ("#33508f", "#e08a2e", "#48a999", "#b8577f", "#8f9a3c", "#8471c4")

NUM_COLOURS = 100
"""Acts beyond this many repeat the colours, so an act's number always goes with its colour."""

_FIRST_COLOURS = (
    *("#2f6fc1", "#cf5a1c", "#1f8a5b", "#b83a6b", "#7454b8", "#9a7400", "#0f8596", "#c13a32"),
    *("#5f7f1c", "#8a5a3c", "#a548ad", "#41559b", "#566b78", "#256352", "#852f45", "#6d6428"),
)

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def act_colour(act: int) -> str:
    """Return the colour that an act has in every figure and in the report."""
    return _act_colours()[act % NUM_COLOURS]


@cache
def _act_colours() -> list[str]:
    """Return colours that carry white text, each the furthest from all that come before it."""
    levels = np.arange(24, 216, 12)
    grid = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    luminance = (grid / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    grid = grid[(luminance > 0.03) & (luminance < 0.18) & (np.ptp(grid, axis=1) < 150)]
    colours, room = list(_FIRST_COLOURS), np.full(len(grid), np.inf)
    for act in range(NUM_COLOURS):
        if act == len(colours):
            colours.append(f"#{bytes(grid[room.argmax()].tolist()).hex()}")
        # The eye is keenest on green.
        room = np.minimum(room, (grid - list(bytes.fromhex(colours[act][1:]))) ** 2 @ (3, 4, 2))
    return colours


def chain_colour(chain: int) -> str:
    """Return the colour of a chain."""
    return CHAIN_COLOURS[chain % len(CHAIN_COLOURS)]


def printable(text: str, cells: int | None = None) -> str:
    """Return `plain` text that also has no character that XML or UTF-8 forbids."""
    return plain(_NOT_XML.sub("\ufffd", text), cells)


def percent(share: float) -> str:
    """Write a share so that a small one is not mistaken for none."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def ticks(low: float, high: float, most: int, least_step: float = 0) -> list[float]:
    """Return up to about `most` round numbers from `low` to `high`."""
    rough = max((high - low) / most, least_step, 1e-12)
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = float(steps[np.argmax(steps >= rough * (1 - 1e-9))])
    return [
        step * n for n in range(int(np.ceil(low / step)), int(np.floor(high / step + 1e-9)) + 1)
    ]
