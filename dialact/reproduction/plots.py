"""Plots of a reproduction: every trial as a dot, in a row of panels for each corpus."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from dialact.plots.canvas import FONT_SIZE, INK, MUTED, RULE, WASH, Plot, act_colour, sheet, write

LABELS, PANEL, GAP, LINE, HEADING, FOOT = 2.2, 1.55, 0.3, 0.21, 0.6, 0.35
"""In inches: the widths of the row names, a panel and a gap, then three heights."""


def plot_trials(trials: pd.DataFrame, measures: Mapping[str, str]) -> Plot:
    """Plot each trial's measures, with a bar at their mean.

    `trials` has the columns ``corpus``, ``line`` (the name of its row in the plot) and ``colour``
    (a number). `measures` gives the title of each column to plot, where it has values.
    """
    shown = [name for name in measures if name in trials]
    corpora = list(trials.groupby("corpus", sort=False))
    heights = [LINE * table["line"].nunique() for _, table in corpora]
    width = LABELS + len(shown) * (PANEL + GAP)
    height = sum(heights) + len(corpora) * (HEADING + FOOT)
    figure, page = sheet(height, width)
    top = 0.0
    for (corpus, table), panel_height in zip(corpora, heights, strict=True):
        write(page, 0.1, top + 0.2, corpus, 60, fontweight="bold", fontsize=FONT_SIZE + 1.5)
        top += HEADING
        for row, line in enumerate(table["line"].unique()):
            write(page, LABELS - 0.1, top + (row + 0.5) * LINE, line, ha="right", fontsize=8.5)
        for column, name in enumerate(name for name in shown if table[name].notna().any()):
            left, bottom = LABELS + column * (PANEL + GAP), height - top - panel_height
            write(page, left, top - 0.14, measures[name])
            box = (left / width, bottom / height, PANEL / width, panel_height / height)
            _dots(figure.add_axes(box), table, name)
        top += panel_height + FOOT
    return figure


def _dots(axes: Axes, table: pd.DataFrame, measure: str) -> None:
    lines = list(table.groupby("line", sort=False))
    for row, (_, line) in enumerate(lines):
        spread = np.linspace(-0.3, 0.3, len(line) + 2)[1:-1]
        colour = act_colour(line["colour"].iloc[0])
        axes.axhline(row, color=WASH, zorder=0)
        axes.plot(line[measure], row + spread, "o", color=colour, ms=3.5, mew=0, alpha=0.55)
        axes.plot(line[measure].mean(), row, "|", color=INK, ms=10)
    if measure == "num_clusters" and (ratio := table[measure].max() / table[measure].min()) > 20:
        axes.set_xscale("log")
        # Under two decades, the powers of ten alone can leave a single label.
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if ratio < 100 else (1,), numticks=5))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.locator_params(axis="x", nbins=3)
    axes.set(ylim=(len(lines) - 0.5, -0.5), yticks=[])
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(which="both", color=RULE, labelcolor=MUTED, labelsize=8)
