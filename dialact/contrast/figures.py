"""The figures of a contrast."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dialact.contrast.findings import Findings, higher_first
from dialact.contrast.tables import START
from dialact.contrast.wording import points
from dialact.models.errors import InputError
from dialact.plots.arcs import Arrow, Node, arc_diagram, reading_order
from dialact.plots.drawing import Box, Drawing, Line, Text
from dialact.plots.flow import act_node
from dialact.plots.style import MUTED, RULE, WASH, WIDTH, act_colour, percent, ticks

GROUP_COLOURS = ("#1f5fa8", "#c9560c", "#1b7f5c", "#a23b8f", "#6b6b6b")
"""With more groups than these, each act has a panel of its own."""

MAX_ARROWS, MIN_ARROWS = 16, 6

LINE, KEY = 0.15, 0.22
"""The heights of one group's interval and of a line of the key, in inches."""

PANEL_WIDTH, PANEL_HEIGHT, PANEL_PITCH, PANEL_LEFT = 1.95, 0.72, 1.3, 0.42


def group_colours(found: Findings) -> dict[str, str]:
    """Return each group's colour. Many periods run from ochre to blue."""
    names = found.groups["group"].tolist()
    if len(names) <= len(GROUP_COLOURS):
        return dict(zip(names, GROUP_COLOURS, strict=False))
    if not found.ordered:
        return {name: act_colour(at) for at, name in enumerate(names)}
    ramp = np.linspace((196, 122, 20), (25, 50, 140), len(names)).astype(int)
    return {name: f"#{bytes(rgb).hex()}" for name, rgb in zip(names, ramp.tolist(), strict=True)}


def draw_shares(found: Findings, max_acts: int = 30) -> Drawing:
    """Draw each share as a dot on its interval. An act with a notable difference has a star."""
    notable = set(found.differences.loc[found.differences["notable"], "act"])
    acts, colours = _acts(found.shares, notable, max_acts), group_colours(found)
    titles = ["★ " * (act in notable) + found.title_of(act) for act in acts]
    by_act = found.shares.set_index("act")
    if len(colours) > len(GROUP_COLOURS):
        return _shares_in_panels(found, [by_act.loc[act] for act in acts], titles)

    drawing = Drawing("Each group's share of each act", 0)
    top, pitch = _key(drawing, colours, 0.1) + 0.25, 0.31 + LINE * len(colours)
    drawing.height = top + pitch * len(acts) + 0.25
    shown = by_act.loc[acts]
    # One interval that says nothing must not squeeze all the others.
    most = min(shown["high"].max(), 2 * shown["share"].max())

    def x(share: float) -> float:
        return 0.15 + min(share / most, 1) * (WIDTH - 0.7)

    for tick in ticks(0, most, 6, 0.01):
        drawing.add(Line([(x(tick), top), (x(tick), drawing.height - 0.25)], WASH))
        for y in (top - 0.1, drawing.height - 0.12):
            drawing.add(Text(x(tick), y, f"{tick:.0%}", colour=MUTED, size=8, align="center"))
    for place, (act, title) in enumerate(zip(acts, titles, strict=True)):
        y = top + pitch * place + 0.16
        drawing.add(Text(0.1, y - 0.03, title, 62, bold=act in notable, halo=True))
        for row in by_act.loc[act].itertuples():
            y, colour = y + LINE, colours[row.group]
            drawing.add(
                Line([(x(row.low), y), (x(row.high), y)], colour, 2.5, 0.45),
                _dot(x(row.share), y, colour),
                Text(x(row.high) + 0.07, y, percent(row.share), colour=colour, size=8),
            )
    return drawing


def _shares_in_panels(found: Findings, tables: list[pd.DataFrame], titles: list[str]) -> Drawing:
    colours, drawing = group_colours(found), Drawing("Each group's share of each act", 0)
    names, top = list(colours), 0.0 if found.ordered else _key(drawing, colours, 0.1)
    tops = [min(table["high"].max(), 2 * table["share"].max()) for table in tables]
    panels = _panels(drawing, top, titles, tops, (names[0], names[-1]))
    for table, place in zip(tables, panels, strict=True):
        across = (np.arange(len(table)) + 0.5) / len(table)
        if found.ordered:
            drawing.add(Line(place(across, table["share"]), RULE))
        for at, row in zip(across, table.itertuples(), strict=True):
            colour = GROUP_COLOURS[0] if found.ordered else colours[row.group]
            low, share, high = place([at] * 3, [row.low, row.share, row.high])
            drawing.add(
                Line([low, high], colour, 1.5, 0.45), _dot(share[0], share[1], colour, 0.025)
            )
    return drawing


def draw_positions(found: Findings, max_acts: int = 30) -> Drawing:
    """Draw a panel for each act, with a line for each group."""
    notable = set(found.differences.loc[found.differences["notable"], "act"])
    acts, colours = _acts(found.positions, notable, max_acts), group_colours(found)
    by_act = found.positions.dropna().set_index("act")
    drawing = Drawing("Where in a dialogue each act falls", 0)
    titles = [found.model_title(act) for act in acts]
    tops = [by_act.loc[[act], "share"].max() for act in acts]
    panels = _panels(drawing, _key(drawing, colours, 0.1), titles, tops, ("start", "end"))
    for act, place in zip(acts, panels, strict=True):
        for group, rows in by_act.loc[[act]].groupby("group", sort=False):
            line, few = place(rows["position"], rows["share"]), len(colours) <= len(GROUP_COLOURS)
            drawing.add(Line(line, colours[group], 1.6 if few else 0.9, 0.9))
            drawing.add(*[_dot(line[0, 0], line[0, 1], colours[group], 0.025)] * (len(line) == 1))
    return drawing


def pairs_by_notable_moves(found: Findings) -> list[tuple[str, str]]:
    """Return the pairs of groups that have notable transitions, from the one with most."""
    notable = found.transitions[found.transitions["notable"]]
    return list(notable[["group", "versus"]].value_counts().index)


def draw_flow(found: Findings, group: str | None = None, versus: str | None = None) -> Drawing:
    """Draw the notable moves, in the colour of the group that makes more of each.

    Where few are notable, the next clearest are added as dashed arrows.
    """
    colours = group_colours(found)
    asked = [str(name) for name in (group, versus) if name is not None]
    if unknown := [name for name in asked if name not in colours]:
        raise InputError(f"There is no group {unknown[0]!r}; choose from {', '.join(colours)}.")
    clearest = next((pair for pair in pairs_by_notable_moves(found) if set(asked) <= set(pair)), ())
    pair = list(dict.fromkeys([*asked, *clearest, *colours]))[:2]
    moves = found.transitions
    moves = higher_first(moves[moves["group"].isin(pair) & moves["versus"].isin(pair)])
    moves = moves.assign(clarity=moves["difference"] / (moves["high"] - moves["low"]))
    moves = moves[moves["clarity"] > 0].sort_values(["notable", "clarity"], ascending=False)
    moves = moves.head(int(np.clip(moves["notable"].sum(), MIN_ARROWS, MAX_ARROWS)))

    # Where the arrows leave the order open, acts that come earlier in a dialogue are higher.
    places = found.positions.assign(moment=found.positions.eval("position * share")).groupby("act")
    usual = places["moment"].sum() / places["share"].sum()
    others = dict.fromkeys(act for act in [*moves["act"], *moves["next"]] if act != START)
    acts = [START, *sorted(others, key=lambda act: usual.get(act, 0.5))]
    weights = np.zeros((len(acts) + 1, len(acts) + 1))
    between = moves[moves["act"] != moves["next"]]
    ends = [[acts.index(act) for act in between[end]] for end in ("act", "next")]
    weights[ends[0], ends[1]] = 1
    first = 0 if START in set(moves["act"]) else 1
    acts = [acts[node] for node in reading_order(weights)[first:-1]]
    repeats = {
        row.act: f"↻ {points(row.difference)} in {row.group}{'' if row.notable else '?'}"
        for row in moves[moves["act"] == moves["next"]].itertuples()
    }
    described = dict(zip(found.fit.names, found.fit.acts, strict=True))
    nodes = [
        act_node(described[act], repeats.get(act, ""))._replace(colour=WASH)
        if act in described
        else Node("start")
        for act in acts
    ]
    arrows = [
        Arrow(
            *(acts.index(row.act), acts.index(row.next), points(row.difference)),
            *(colours[row.group], min(2 * row.difference, 1), not row.notable),
        )
        for row in between.itertuples()
    ]
    drawing = arc_diagram("The moves that differ", nodes or [Node("No move differs")], arrows)
    key = {f"more in {name}": colours[name] for name in pair}
    drawing.height = _key(drawing, key, drawing.height + 0.15)
    return drawing


def _acts(table: pd.DataFrame, notable: set[str], limit: int) -> list[str]:
    """Return the first acts of a table, in its order, but never drop a notable one for another."""
    acts = list(table["act"].unique())
    kept = set(sorted(acts, key=lambda act: act not in notable)[:limit])
    return [act for act in acts if act in kept]


def _dot(x: float, y: float, colour: str, radius: float = 0.045) -> Box:
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, colour, radius)


def _key(drawing: Drawing, colours: dict[str, str], y: float) -> float:
    """Write the names in their colours, in as many lines as they need. Return where they end."""
    x = 0.1
    for name, colour in colours.items():
        width = 0.35 + 0.08 * min(len(name.encode(errors="replace")), 40)
        if x + width > WIDTH:
            x, y = 0.1, y + KEY
        drawing.add(_dot(x + 0.05, y, colour), Text(x + 0.16, y, name, 40, colour))
        x += width
    return y + KEY / 2


def _panels(
    drawing: Drawing,
    top: float,
    titles: Sequence[str],
    tops: Sequence[float],
    ends: tuple[str, str],
) -> Iterator[Callable[[ArrayLike, ArrayLike], np.ndarray]]:
    """Frame two panels a line. Yield what places a position from 0 to 1, and a share, in each."""
    drawing.height = top + PANEL_PITCH * -(-len(titles) // 2)
    for at, (title, most) in enumerate(zip(titles, tops, strict=True)):
        edge, most = WIDTH / 2 * (at % 2), max(most, 0.01)
        left, floor = edge + PANEL_LEFT, top + PANEL_PITCH * (at // 2) + 0.33 + PANEL_HEIGHT
        right = left + PANEL_WIDTH
        drawing.add(
            Text(edge + 0.05, floor - PANEL_HEIGHT - 0.15, title, 35, size=8.5),
            Text(left, floor + 0.11, ends[0], 14, MUTED, 7.5),
            Text(right, floor + 0.11, ends[1], 14, MUTED, 7.5, "right"),
        )
        for tick in ticks(0, most, 3, 0.01):
            y = floor - tick / most * PANEL_HEIGHT
            drawing.add(
                Line([(left, y), (right, y)], WASH if tick else RULE),
                Text(left - 0.05, y, f"{tick:.0%}", 9, MUTED, 7.5, "right"),
            )
        yield partial(_in_panel, left, floor, most)


def _in_panel(
    left: float, floor: float, most: float, across: ArrayLike, shares: ArrayLike
) -> np.ndarray:
    heights = PANEL_HEIGHT * np.minimum(np.divide(shares, most), 1)
    return np.column_stack([left + np.multiply(PANEL_WIDTH, across), floor - heights])
