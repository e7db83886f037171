"""The flow of a dialogue, as a graph that cannot tangle: acts in a column, and arcs beside it."""

from collections.abc import Sequence
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from dialact.describe import Act
from dialact.plots.canvas import INK, MUTED, WASH, WIDTH, Plot, act_colour, percent, sheet, write

if TYPE_CHECKING:
    from dialact.result import Fit

PITCH, BOX_HEIGHT, BOX_WIDTH = 0.54, 0.28, 2.5
"""From one act to the next, and the size of each, in inches."""


def plot_flow(fit: "Fit", max_acts: int = 14, min_share: float = 0.2) -> Plot:
    """Draw what follows each of the largest acts.

    An arrow gives the share of an act's utterances that the other act follows. Each act has one
    to its commonest successor among those drawn, and to any other that reaches `min_share`. Arrows
    on the right lead down and those on the left lead back up. ↻ is the share that repeats.
    """
    acts = fit.acts[:max_acts]
    shares, sizes = _transitions(acts, fit.corpus.num_dialogues)
    moves = shares * (1 - np.eye(len(shares)))
    shown = (moves > 0) & ((moves >= min_share) | (moves == moves.max(axis=1, keepdims=True)))
    order = _reading_order(shown * moves * np.sqrt(sizes)[:, None])
    if not shown[:, -1].any():
        order.pop()
    rows = {node: row for row, node in enumerate(order)}

    figure, axes = sheet(PITCH * (len(order) - 1) + BOX_HEIGHT + 0.1)
    colours = [MUTED, *(act_colour(act.number) for act in acts)]
    for source, target in np.argwhere(shown).tolist():
        _arrow(axes, rows[source], rows[target], shares[source, target], colours[source])
    for node, row in rows.items():
        if node in (0, len(acts) + 1):
            _box(axes, row, WASH)
            write(axes, WIDTH / 2, _y(row), "end" if node else "start", color=INK, ha="center")
            continue
        _box(axes, row, colours[node])
        repeats = shares[node, node] >= min_share
        inset, title = BOX_WIDTH / 2 - 0.08, acts[node - 1].title
        write(axes, WIDTH / 2 - inset, _y(row), title, 25 if repeats else 32, color="white")
        if repeats:
            loop = f"↻ {percent(shares[node, node])}"
            write(axes, WIDTH / 2 + inset, _y(row), loop, color="white", ha="right", fontsize=8)
    return figure


def _transitions(
    acts: Sequence[Act], num_dialogues: int
) -> tuple[Float[np.ndarray, "node node"], Float[np.ndarray, " node"]]:
    """Return the shares between, and the sizes of, the start, these acts and the end."""
    shares = np.zeros((len(acts) + 2, len(acts) + 2))
    for node, act in enumerate(acts, 1):
        shares[0, node] = act.opens * act.size / num_dialogues
        shares[node, 1:] = [*(act.after.get(other.number, 0) for other in acts), act.closes]
    return shares, np.array([num_dialogues, *(act.size for act in acts), num_dialogues])


def _reading_order(weights: Float[np.ndarray, "node node"]) -> list[int]:
    """Order the nodes between the first and the last so that heavy arrows are short and go down."""

    def cost(order: list[int]) -> float:
        return float((weights[order][:, order] * penalties).sum())

    def neighbours(order: list[int]) -> list[list[int]]:
        moved = []
        for length in (1, 2, 3):
            for source, target in permutations(range(1, len(order) - length), 2):
                rest = order[:source] + order[source + length :]
                moved.append(rest[:target] + order[source : source + length] + rest[target:])
        return moved

    steps = np.arange(len(weights)) - np.arange(len(weights))[:, None]
    penalties = np.sqrt(np.abs(steps)) + (steps < 0)
    order, end = [0], len(weights) - 1
    while len(order) < end:
        order.append(max(set(range(end)) - set(order), key=weights[order[-1]].__getitem__))
    order.append(end)
    while cost(best := min([order, *neighbours(order)], key=cost)) < cost(order):
        order = best
    return order


def _y(row: int) -> float:
    return 0.05 + BOX_HEIGHT / 2 + PITCH * row


def _box(axes: Axes, row: int, colour: str) -> None:
    corner = ((WIDTH - BOX_WIDTH) / 2, _y(row) - BOX_HEIGHT / 2)
    style = "round,pad=0,rounding_size=0.06"
    axes.add_artist(FancyBboxPatch(corner, BOX_WIDTH, BOX_HEIGHT, style, color=colour, lw=0))


def _arrow(axes: Axes, source: int, target: int, share: float, colour: str) -> None:
    """Draw a straight arrow between neighbours, and otherwise an arc that widens with its span."""
    side = 1 if target > source else -1
    head = 0.07 + 0.05 * share
    if abs(target - source) == 1:
        x = WIDTH / 2 + side * 0.3
        start, tip = _y(source) + side * BOX_HEIGHT / 2, _y(target) - side * BOX_HEIGHT / 2
        base = tip - side * head
        path = Path([(x, start), (x, base)])
        point = [(x, tip), (x - 0.6 * head, base), (x + 0.6 * head, base)]
        label = (x + side * 0.1, (start + tip) / 2)
    else:
        # Arcs leave from the near half of a box and arrive at the near half, so they do not meet.
        x = (WIDTH + side * BOX_WIDTH) / 2
        start, tip = _y(source) + side * 0.07, _y(target) - side * 0.07
        base, reach = x + side * head, side * (1.15 - 1.75 / (abs(target - source) + 0.5))
        bend = [(x, start), (x + reach, start), (x + reach, tip), (base, tip)]
        path = Path(bend, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
        point = [(x, tip), (base, tip - 0.6 * head), (base, tip + 0.6 * head)]
        label = (x + 0.75 * reach + side * 0.06, (start + tip) / 2)
    axes.add_artist(PathPatch(path, fill=False, color=colour, lw=0.6 + 4 * share, alpha=0.75))
    axes.add_artist(Polygon(point, color=colour, lw=0))
    align = "left" if side > 0 else "right"
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.5, "alpha": 0.8}
    write(axes, *label, percent(share), color=colour, ha=align, fontsize=8, bbox=backing)
