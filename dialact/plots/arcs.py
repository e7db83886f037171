"""Lay out a column of boxes, with arrows between them as arcs at its sides."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Float, Int

from dialact.plots.drawing import Box, Drawing, Line, Shape, Text
from dialact.plots.style import INK, WASH, WIDTH

PITCH, BOX_HEIGHT, BOX_WIDTH = 0.68, 0.38, 2.7
"""From one box to the next, and the size of each, in inches."""

HEAD, NUM_POINTS = 0.1, 36
"""The length of an arrow's head, and how many points make up its line."""

Points: TypeAlias = Float[np.ndarray, "point 2"]


class Node(NamedTuple):
    """A box, with a smaller second line. One with no colour is grey."""

    title: str
    detail: str = ""
    colour: str = WASH


class Arrow(NamedTuple):
    """An arrow between two nodes, by their places in the list, with a thickness from 0 to 1."""

    source: int
    target: int
    label: str
    colour: str
    thickness: float
    dashed: bool = False


def arc_diagram(title: str, nodes: Sequence[Node], arrows: Sequence[Arrow]) -> Drawing:
    """Draw the nodes from the top. Arrows on the right lead down, and those on the left back up."""
    drawing = Drawing(title, PITCH * (len(nodes) - 1) + BOX_HEIGHT + 0.1)
    routes = [_route(arrow.source, arrow.target) for arrow in arrows]
    for arrow, route in zip(arrows, routes, strict=True):
        tip = route[-1]
        back = HEAD * (route[-2] - tip) / np.linalg.norm(route[-2] - tip)
        wing = (0.45 + 0.3 * arrow.thickness) * back[::-1]
        shaft = np.vstack([route[np.linalg.norm(route - tip, axis=1) > HEAD], tip + back])
        drawing.add(
            Line(shaft, arrow.colour, 0.7 + 4 * arrow.thickness, 0.75, arrow.dashed),
            Shape([tip, tip + back + wing, tip + back - wing], arrow.colour),
        )
    for arrow, (x, y) in zip(arrows, _label_places(routes), strict=True):
        drawing.add(Text(x, y, arrow.label, colour=arrow.colour, size=8, align="center", halo=True))
    for row, node in enumerate(nodes):
        ink, y = INK if node.colour == WASH else "#ffffff", _y(row)
        left, top = (WIDTH - BOX_WIDTH) / 2, y - BOX_HEIGHT / 2
        drawing.add(Box(left, top, BOX_WIDTH, BOX_HEIGHT, node.colour, 0.06))
        lift = 0.075 * bool(node.detail)
        drawing.add(Text(WIDTH / 2, y - lift, node.title, 37, ink, 9, "center"))
        if node.detail:
            drawing.add(Text(WIDTH / 2, y + 0.09, node.detail, 44, ink, 7.5, "center"))
    return drawing


def reading_order(weights: Float[np.ndarray, "node node"]) -> Int[np.ndarray, " node"]:
    """Order the nodes between the first and the last so that heavy arrows are short and go down."""
    sources, targets = np.nonzero(weights)
    end = len(weights) - 1

    def costs(orders: Int[np.ndarray, "order node"]) -> Float[np.ndarray, " order"]:
        rows = np.argsort(orders)
        steps = rows[:, targets] - rows[:, sources]
        return np.asarray((np.sqrt(np.abs(steps)) + (steps < 0)) @ weights[sources, targets])

    # Each shuffle but the first swaps two runs that are side by side.
    shuffles = np.array(
        [range(end + 1)]
        + [
            [*range(first), *range(middle, last), *range(first, middle), *range(last, end + 1)]
            for first in range(1, end)
            for middle in range(first + 1, end)
            for last in range(middle + 1, end + 1)
            if min(middle - first, last - middle) <= 3
        ]
    )
    greedy = [0]
    while len(greedy) < end:
        greedy.append(max(set(range(end)) - set(greedy), key=weights[greedy[-1]].__getitem__))
    order = np.array([*greedy, end])
    while best := costs(order[shuffles]).round(9).argmin():
        order = order[shuffles[best]]
    return order


def _y(row: int) -> float:
    return 0.05 + BOX_HEIGHT / 2 + PITCH * row


def _route(source: int, target: int) -> Points:
    """Return an arrow's line: straight between neighbours, or an arc that widens with its span."""
    side, span = np.sign(target - source), abs(target - source)
    if span == 1:
        x, margin = WIDTH / 2 + 0.5 * side, side * BOX_HEIGHT / 2
        return np.linspace((x, _y(source) + margin), (x, _y(target) - margin), NUM_POINTS)
    # An arc leaves from one half of a box's edge and arrives at the other, so that they never meet.
    x, start, end = (WIDTH + side * BOX_WIDTH) / 2, _y(source) + side / 11, _y(target) - side / 11
    far = x + side * 1.3 * np.tanh(span / 6)
    t = np.linspace(0, 1, NUM_POINTS - 1)
    bezier = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    controls = np.array([(x, start), (far, start), (far, end), (x + side * HEAD, end)])
    return np.vstack([bezier @ controls, (x, end)])


def _label_places(routes: list[Points]) -> list[Float[np.ndarray, " 2"]]:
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


def _room(points: Points, obstacles: Points) -> Float[np.ndarray, " point"]:
    """Return the distance to the nearest obstacle, in sizes of a label, up to 1."""
    across, down = (np.abs(points[:, [axis]] - obstacles[:, axis]) for axis in (0, 1))
    return np.asarray(np.maximum(across / 0.32, down / 0.16).min(axis=1, initial=1))
