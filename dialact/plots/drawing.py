"""A figure as a list of marks, which becomes SVG for a page or a Matplotlib figure for Python.

Importing Matplotlib takes longer than a small fit, so pages never do. Positions are inches from
the top left corner, and the widths of lines and the sizes of text are points.
"""

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dialact.plots.style import FONT_SIZE, INK, WIDTH, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from dialact.plots.canvas import Plot

POINTS = 72
"""In an inch."""


class Line(NamedTuple):
    """A line through points, given as rows of x and y."""

    points: ArrayLike
    colour: str
    width: float = 1
    opacity: float = 1
    dashed: bool = False

    def svg(self) -> str:
        """Return the mark as an element."""
        dashes = ' stroke-dasharray="4 2.5"' * self.dashed
        return (
            f'<polyline points="{_coordinates(self.points)}" fill="none" stroke="{self.colour}" '
            f'stroke-width="{self.width:.2f}" opacity="{self.opacity:g}"{dashes}/>'
        )

    def draw(self, axes: "Axes") -> None:
        """Add the mark to a sheet."""
        dashes = (0, (4 / self.width, 2.5 / self.width)) if self.dashed else "-"
        style: dict[str, Any] = {"lw": self.width, "ls": dashes, "solid_capstyle": "butt"}
        axes.plot(*np.transpose(self.points), c=self.colour, alpha=self.opacity, zorder=1, **style)


class Shape(NamedTuple):
    """A filled polygon."""

    points: ArrayLike
    colour: str

    def svg(self) -> str:
        """Return the mark as an element."""
        return f'<polygon points="{_coordinates(self.points)}" fill="{self.colour}"/>'

    def draw(self, axes: "Axes") -> None:
        """Add the mark to a sheet."""
        axes.fill(*np.transpose(self.points), color=self.colour, lw=0)


class Box(NamedTuple):
    """A filled rectangle with its top left corner at x and y, and corners of some radius."""

    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float = 0
    opacity: float = 1

    def svg(self) -> str:
        """Return the mark as an element."""
        x, y, width, height, radius = (f"{POINTS * n:.1f}" for n in (*self[:4], self.radius))
        return (
            f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" '
            f'fill="{self.colour}" opacity="{self.opacity:.2f}"/>'
        )

    def draw(self, axes: "Axes") -> None:
        """Add the mark to a sheet."""
        from matplotlib.patches import FancyBboxPatch

        corners = f"round,pad=0,rounding_size={self.radius}"
        style: dict[str, Any] = {"color": self.colour, "alpha": self.opacity, "lw": 0}
        axes.add_artist(FancyBboxPatch((self.x, self.y), self.width, self.height, corners, **style))


class Text(NamedTuple):
    """One line of text, centred on y, and cut to a width in Latin characters.

    A `halo` keeps it legible over lines. `angle` turns it anticlockwise, in degrees.
    """

    x: float
    y: float
    text: str
    cells: int = 99
    colour: str = INK
    size: float = FONT_SIZE
    align: Literal["left", "center", "right"] = "left"
    bold: bool = False
    halo: bool = False
    angle: float = 0

    def svg(self) -> str:
        """Return the mark as an element."""
        x, y = f"{POINTS * self.x:.1f}", f"{POINTS * self.y + 0.35 * self.size:.1f}"
        anchor = {"left": "start", "center": "middle", "right": "end"}[self.align]
        style = ' font-weight="700"' * self.bold
        style += ' stroke="#fff" stroke-width="3" paint-order="stroke"' * self.halo
        style += f' transform="rotate({-self.angle} {x} {y})"' * bool(self.angle)
        return (
            f'<text x="{x}" y="{y}" font-size="{self.size}" fill="{self.colour}" '
            f'text-anchor="{anchor}"{style}>{escape(printable(self.text, self.cells))}</text>'
        )

    def draw(self, axes: "Axes") -> None:
        """Add the mark to a sheet."""
        from dialact.plots.canvas import write

        write(
            axes,
            *(self.x, self.y, self.text, self.cells),
            color=self.colour,
            fontsize=self.size,
            ha=self.align,
            fontweight="bold" if self.bold else "normal",
            rotation=self.angle,
            rotation_mode="anchor",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.8} if self.halo else None,
        )


@dataclass
class Drawing:
    """Marks in the order in which they are painted, under a `title` for those who cannot see."""

    title: str
    height: float
    width: float = WIDTH
    marks: list[Line | Shape | Box | Text] = field(default_factory=list)

    def add(self, *marks: Line | Shape | Box | Text) -> None:
        """Paint these over what is there."""
        self.marks.extend(marks)

    def to_svg(self) -> str:
        """Return an ``<svg>`` element whose text is left for the viewer's fonts to draw."""
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" '
            f'aria-label="{escape(printable(self.title))}" '
            f'viewBox="0 0 {POINTS * self.width:.0f} {POINTS * self.height:.0f}">'
            f"{''.join(mark.svg() for mark in self.marks)}</svg>"
        )

    __html__ = to_svg

    def figure(self) -> "Plot":
        """Return the same marks as a Matplotlib figure."""
        from dialact.plots.canvas import sheet

        figure, axes = sheet(self.height, self.width)
        for mark in self.marks:
            mark.draw(axes)
        return figure


def _coordinates(points: ArrayLike) -> str:
    return " ".join(map(str, (POINTS * np.ravel(points)).round(1).tolist()))
