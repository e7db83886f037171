"""The flow of a dialogue, as a column of acts with arcs beside it."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from dialact.describe import Act
from dialact.pipeline.view import FitView
from dialact.plots.canvas import INK, MUTED, WASH, WIDTH, Plot, act_colour, percent, sheet, write

MIN_SIZE = 0.005
"""An act with a smaller share of the utterances adds clutter, and little else."""

PITCH, BOX_HEIGHT, BOX_WIDTH = 0.56, 0.28, 2.6
"""From one act to the next, and the size of each, in inches."""

HEAD, NUM_POINTS = 0.1, 48
"""The length of an arrow's head, and how many points make up its line."""


def plot_flow(fit: FitView, max_acts: int = 14, min_share: float = 0.25) -> Plot:
    """Draw what follows each of the largest acts.

    An arrow gives the share of an act's utterances that the other act follows. Each act has its
    commonest way in and way out among those drawn, and any other that reaches `min_share`. Arrows
    on the right lead down and those on the left lead back up. ↻ is the share that repeats.
    """
    acts = [act for act in fit.acts[:max_acts] if act.number == 0 or act.share >= MIN_SIZE]
    shares, sizes = _transitions(acts, fit.corpus.num_dialogues)
    moves = shares * (1 - np.eye(len(shares)))
    counts = moves * sizes[:, None]
    main = (counts == counts.max(axis=1, keepdims=True)) | (counts == counts.max(axis=0))
    shown = (moves > 0) & (main | (moves >= min_share))
    order = _reading_order(shown * moves * np.sqrt(sizes)[:, None])
    rows = {node: row for row, node in enumerate(order)}

    figure, axes = sheet(PITCH * (len(order) - 1) + BOX_HEIGHT + 0.1)
    colours = [MUTED, *(act_colour(act.number) for act in acts)]
    sources, targets = np.argwhere(shown).T.tolist()
    routes = [_route(rows[a], rows[b]) for a, b in zip(sources, targets, strict=True)]
    for source, share, route, (x, y) in zip(
        sources, shares[shown], routes, _label_places(routes), strict=True
    ):
        _arrow(axes, route, share, colours[source])
        backing = {"facecolor": "white", "linewidth": 0, "pad": 0.8}
        write(
            axes, x, y, percent(share), color=colours[source], ha="center", fontsize=8, bbox=backing
        )
    for node, row in rows.items():
        if node in (0, len(acts) + 1):
            _box(axes, row, WASH)
            write(axes, WIDTH / 2, _y(row), "end" if node else "start", color=INK, ha="center")
            continue
        _box(axes, row, colours[node])
        repeats = shares[node, node] >= min_share
        inset, title = BOX_WIDTH / 2 - 0.08, acts[node - 1].title
        write(axes, WIDTH / 2 - inset, _y(row), title, 26 if repeats else 33, color="white")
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
        shares[node, -1] = act.closes
        for target, other in enumerate(acts, 1):
            # A description lists only the main neighbours, so a move may be at either of its ends.
            arriving = other.before.get(act.number, 0) * other.size / act.size
            shares[node, target] = act.after.get(other.number, arriving)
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


def _route(source: int, target: int) -> Float[np.ndarray, "point 2"]:
    """Return an arrow's line: straight between neighbours, or an arc that widens with its span."""
    side, span = np.sign(target - source), abs(target - source)
    if span == 1:
        x, margin = WIDTH / 2 - (0.6 if side < 0 else 0), side * BOX_HEIGHT / 2
        return np.linspace((x, _y(source) + margin), (x, _y(target) - margin), NUM_POINTS)
    # An arc leaves from one half of a box's edge and arrives at the other, so that they never meet.
    x, start, end = (WIDTH + side * BOX_WIDTH) / 2, _y(source) + side / 14, _y(target) - side / 14
    far = x + side * 1.45 * np.tanh(span / 6)
    curve = BezierSegment([(x, start), (far, start), (far, end), (x + side * HEAD, end)])
    return np.vstack([curve(np.linspace(0, 1, NUM_POINTS - 1)), (x, end)])


def _arrow(axes: Axes, route: Float[np.ndarray, "point 2"], share: float, colour: str) -> None:
    tip = route[-1]
    back = HEAD * (route[-2] - tip) / np.linalg.norm(route[-2] - tip)
    wing = (0.45 + 0.3 * share) * back[::-1]
    line = Path(np.vstack([route[np.linalg.norm(route - tip, axis=1) > HEAD], tip + back]))
    axes.add_artist(PathPatch(line, fill=False, color=colour, lw=0.7 + 4 * share, alpha=0.75))
    axes.add_artist(Polygon([tip, tip + back + wing, tip + back - wing], color=colour, lw=0))


def _label_places(routes: list[Float[np.ndarray, "point 2"]]) -> list[Float[np.ndarray, " 2"]]:
    """Put each label on its arc, where it is furthest from the other arcs and their labels."""
    places: list[np.ndarray] = []
    for i, route in enumerate(routes):
        if np.ptp(route[:, 0]) == 0:
            places.append(route.mean(axis=0) + np.array([0.24, 0]))
            continue
        options = route[NUM_POINTS // 6 : -NUM_POINTS // 6]
        arcs = np.vstack([np.empty((0, 2)), *routes[:i], *routes[i + 1 :]])
        from_middle = np.abs(np.linspace(-1, 1, len(options)))
        room = _room(options, arcs) + 3 * _room(options, np.reshape(places, (-1, 2)))
        places.append(options[np.argmax(room - 0.1 * from_middle)])
    return places


def _room(
    points: Float[np.ndarray, "point 2"], obstacles: Float[np.ndarray, "obstacle 2"]
) -> Float[np.ndarray, " point"]:
    """Return the distance to the nearest obstacle, in sizes of a label, up to 1."""
    gaps = np.abs(points[:, None] - obstacles) / (0.32, 0.16)
    return np.asarray(gaps.max(axis=2).min(axis=1, initial=1))
