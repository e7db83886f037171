"""The figure of a comparison: each measure against the truncation level."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dialact.evaluation.experiments.sufficiency import NAMES
from dialact.inference.truncated.level import MOST_LAST_STICK
from dialact.plots.canvas import Plot
from dialact.plots.style import CHAIN_COLOURS, FONT_SIZE, INK, MUTED, RULE

_COLOURS = {"blocked": CHAIN_COLOURS[0], "vi": CHAIN_COLOURS[1]}
_ALARM = {"marker": "o", "ms": 11, "mfc": "none", "mec": "#c13a32", "mew": 1.4, "ls": ""}
_LEAST_MASS = 1e-8

_TITLES = {
    "clusters": "Clusters found, and the range seen",
    "last_stick": "Mass in the last stick",
    "held_out": "Held-out log predictive a token",
    "agreement": "Agreement with collapsed Gibbs (ARI)",
    "ami": "AMI against the labels",
    "clusters_99": "Clusters that cover 99%",
    "seconds": "Seconds",
}


def plot_comparison(table: pd.DataFrame) -> Plot:
    """Draw `Comparison.table`, with collapsed Gibbs as a level line."""
    left_out = "clusters_99" if "ami" in table else "ami"
    titles = {name: title for name, title in _TITLES.items() if name != left_out}
    table = table.assign(last_stick=table["last_stick"].astype(float).clip(lower=_LEAST_MASS))
    figure = Plot((10.5, 6.2), layout="constrained")
    grid = figure.subplots(2, 3, sharex=True)
    for axes, (name, title) in zip(grid.flat, titles.items(), strict=True):
        _panel(axes, table, name)
        axes.set_title(title, loc="left", fontsize=FONT_SIZE, fontweight="bold", color=INK)
    for axes in grid[-1]:
        axes.set_xlabel("truncation level", fontsize=FONT_SIZE, color=MUTED)
    keys = [Line2D([], [], color=INK, ls="--", label=NAMES["gibbs"])]
    keys += [Line2D([], [], color=c, marker="o", label=NAMES[m]) for m, c in _COLOURS.items()]
    keys.append(Line2D([], [], label="the truncation binds", **_ALARM))  # type: ignore[arg-type]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False)
    return figure


def _panel(axes: Axes, table: pd.DataFrame, name: str) -> None:
    collapsed = table.iloc[0]
    if not pd.isna(collapsed[name]):
        axes.axhline(collapsed[name], color=INK, ls="--", lw=1.2)
    for method, colour in _COLOURS.items():
        rows = table[table["method"] == method].astype({"truncation": int, name: float})
        axes.plot(rows["truncation"], rows[name], color=colour, marker="o", ms=4.5)
        axes.plot(*rows.loc[rows["binds"], ["truncation", name]].to_numpy().T, **_ALARM)  # type: ignore[arg-type]
        if name == "clusters":
            axes.fill_between(
                rows["truncation"], rows["fewest"], rows["most"], color=colour, alpha=0.15, lw=0
            )
    if name == "clusters":
        axes.axhspan(collapsed["fewest"], collapsed["most"], color=INK, alpha=0.08, lw=0)
    if name == "last_stick":
        axes.set_yscale("log")
        axes.set_ylim(_LEAST_MASS / 3, 3)
        axes.set_yticks([_LEAST_MASS, 1e-6, 1e-4, 0.01, 1], ["≤1e-8", "1e-6", "1e-4", "0.01", "1"])
        axes.axhline(MOST_LAST_STICK, color=_ALARM["mec"], ls=":", lw=1)
        axes.annotate(
            "binds above this",
            (0.01, MOST_LAST_STICK),
            (0, -4),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="top",
            color=_ALARM["mec"],
            fontsize=8.5,
        )
    elif name != "held_out":
        axes.update_datalim([(rows["truncation"].iloc[0], 0)])
    axes.set_xscale("log", base=2)
    axes.set_xticks(rows["truncation"], map(str, rows["truncation"]))
    axes.minorticks_off()
    axes.margins(0.08)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=8.5)
