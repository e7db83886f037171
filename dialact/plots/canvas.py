"""What the figures share: colours, sizes, and a safe way to write users' text.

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

from dialact.terminal import plain

WIDTH, FONT_SIZE = 5.0, 9.5
"""In inches and points: a figure that is still legible when it is shrunk to fit a phone."""

INK, MUTED, RULE, WASH = "#1d2330", "#5d6678", "#c9ced8", "#f0f2f5"

ACT_COLOURS = (
    *("#2f6fc1", "#cf5a1c", "#1f8a5b", "#b83a6b", "#7454b8", "#9a7400", "#0f8596", "#c13a32"),
    *("#5f7f1c", "#8a5a3c", "#a548ad", "#41559b", "#566b78", "#256352", "#852f45", "#6d6428"),
)
"""Each is dark enough to carry white text. They repeat, so an act's number always goes with it."""

CHAIN_COLOURS = ("#33508f", "#e08a2e", "#48a999", "#b8577f", "#8f9a3c", "#8471c4")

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


def act_colour(act: int) -> str:
    """Return the colour that an act has in every figure and in the report."""
    return ACT_COLOURS[act % len(ACT_COLOURS)]


def chain_colour(chain: int) -> str:
    """Return the colour of a chain."""
    return CHAIN_COLOURS[chain % len(CHAIN_COLOURS)]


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
    line = plain(text, cells)
    fonts = ["DejaVu Sans"] if line.isascii() else ["DejaVu Sans", *_installed_cjk_fonts()]
    style = {"fontsize": FONT_SIZE, "color": INK, "va": "center_baseline", **style}
    axes.text(x, y, line, parse_math=False, usetex=False, fontfamily=fonts, **style)


@cache
def _installed_cjk_fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in installed][:1]


def percent(share: float) -> str:
    """Write a share so that a small one is not mistaken for none."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"
