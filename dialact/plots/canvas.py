"""What the Matplotlib figures share, with a safe way to write users' text.

Everything is placed in inches, because Matplotlib's layout engines draw a figure twice.
"""

import io
import warnings
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from dialact.plots.style import (
    CHAIN_COLOURS,
    FONT_SIZE,
    INK,
    MUTED,
    RULE,
    WASH,
    WIDTH,
    act_colour,
    chain_colour,
    printable,
)

__all__ = [
    "CHAIN_COLOURS",
    "FONT_SIZE",
    "INK",
    "MUTED",
    "RULE",
    "WASH",
    "act_colour",
    "chain_colour",
]

_CJK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Microsoft YaHei", "IPAexGothic")


class Plot(Figure):
    """A figure that a notebook displays without pyplot."""

    def to_svg(self) -> str:
        """Return an ``<svg>`` element whose text is left for the viewer's fonts to draw."""
        buffer = io.StringIO()
        settings = {"svg.fonttype": "none", "svg.hashsalt": "dialact", "savefig.bbox": None}
        with mpl.rc_context(settings), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not supp")
            self.savefig(
                buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        return "<svg" + buffer.getvalue().partition("<svg")[2]

    _repr_svg_ = to_svg


def _blank(width: float, height: float) -> Plot:
    return Plot((width, height), layout="none")  # type: ignore[arg-type]


def sheet(height: float, width: float = WIDTH) -> tuple[Plot, Axes]:
    """Return a blank figure on which positions are inches from the top left corner."""
    figure = _blank(width, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def panels(
    titles: list[str], label: str, panel_height: float, *, shared: bool = True
) -> tuple[Plot, list[Axes]]:
    """Return a column of titled panels above one label, with a `shared` x axis of whole numbers."""
    left, right, title, bottom = 0.72, 0.15, 0.38 if shared else 0.55, 0.5
    height = len(titles) * (panel_height + title) + bottom
    figure = _blank(WIDTH, height)
    column: list[Axes] = []
    for row, text in enumerate(titles, 1):
        floor = 1 - row * (panel_height + title) / height
        axes = figure.add_axes(
            (left / WIDTH, floor, 1 - (left + right) / WIDTH, panel_height / height),
            sharex=column[0] if column and shared else None,
        )
        # A fixed height spares Matplotlib measuring every tick to place the title.
        axes.set_title(text, loc="left", y=1, fontsize=FONT_SIZE, fontweight="bold", color=INK)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(RULE)
        axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=8.5, labelbottom=not shared)
        axes.locator_params(axis="x", nbins=6, integer=shared, min_n_ticks=1)
        axes.locator_params(axis="y", nbins=3)
        column.append(axes)
    column[-1].tick_params(labelbottom=True)
    column[-1].set_xlabel(label, fontsize=FONT_SIZE, color=MUTED)
    return figure, column


def note(axes: Axes, text: str) -> None:
    """Write a figure at the right of a panel's title."""
    axes.set_title(text, loc="right", y=1, fontsize=8.5, color=MUTED)


def write(axes: Axes, x: float, y: float, text: str, cells: int = 99, **style: Any) -> None:
    """Write text as it is, never as mathematics, cut to a width in Latin characters."""
    line = printable(text, cells)
    fonts = ["DejaVu Sans"] if line.isascii() else ["DejaVu Sans", *_installed_cjk_fonts()]
    style = {"fontsize": FONT_SIZE, "color": INK, "va": "center_baseline", **style}
    axes.text(x, y, line, parse_math=False, usetex=False, fontfamily=fonts, **style)


@cache
def _installed_cjk_fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in installed][:1]
