"""The act tree."""

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from dialact.evaluation.metrics import contingency
from dialact.keywords import Sample, distinctive_words
from dialact.pipeline.view import FitView
from dialact.plots.drawing import Box, Drawing, Line, Text
from dialact.plots.style import MUTED, RULE, WIDTH, act_colour, percent

if TYPE_CHECKING:
    from dialact.plots.canvas import Plot

MAX_LEAVES = 40

ROW, BRANCHES = 0.21, 1.45
"""The height of a leaf and the width of the branches, in inches."""


def plot_tree(fit: FitView, max_leaves: int = MAX_LEAVES) -> "Plot":
    """Draw how states merge, with the act, words and share of each.

    Merges are evenly spaced, from the most alike at the right. The leaves of one act share a band
    and a colour. With more than `max_leaves` states, the leaves are groups of the most alike. A
    leaf that holds more than one act has the name of the largest, and a plus sign.
    """
    return draw_tree(fit, max_leaves).figure()


def draw_tree(fit: FitView, max_leaves: int = MAX_LEAVES, *, with_words: bool = True) -> Drawing:
    """Draw the marks of `plot_tree`."""
    tree, states, num_states = fit.tree, fit.states, fit.num_states
    num_leaves = min(num_states, max_leaves)
    leaf_of_state = tree.cut(num_leaves)
    leaves = leaf_of_state[states]
    acts = contingency(leaves, fit.corpus.in_dialogue_order(fit.labels))
    main_act, num_acts = acts.argmax(axis=1), np.diff(acts.indptr)

    branches: list[Line] = []
    listed: list[int] = []

    def place(node: int) -> tuple[float, float, int | None]:
        """Lay out all under a node. Return where it stands, and its act if it has just one."""
        merge = node - num_states
        if merge < num_states - num_leaves:
            while node >= num_states:
                node = tree.merges[node - num_states, 0]
            listed.append(leaf := leaf_of_state[node])
            return BRANCHES, _y(len(listed) - 1), main_act[leaf] if num_acts[leaf] == 1 else None
        x = 0.03 + (BRANCHES - 0.13) * (num_states - 2 - merge) / (num_leaves - 1)
        children = [place(child) for child in sorted(tree.merges[merge])]
        y = (children[0][1] + children[1][1]) / 2
        for child_x, child_y, child_act in children:
            colour = RULE if child_act is None else act_colour(child_act)
            branches.append(Line([(x, y), (x, child_y), (child_x, child_y)], colour, 1.5))
        return x, y, children[0][2] if children[0][2] == children[1][2] else None

    place(2 * num_states - 2)
    drawing = Drawing("How the states merge into acts", ROW * num_leaves + 0.1, marks=[*branches])
    for act, run in groupby(range(num_leaves), lambda row: main_act[listed[row]]):
        rows = list(run)
        top, height = _y(rows[0]) - ROW / 2 + 0.015, ROW * len(rows) - 0.03
        drawing.add(Box(BRANCHES, top, WIDTH - BRANCHES, height, act_colour(act), 0.04, 0.11))

    words: list[tuple[str, ...]] = [()] * num_leaves
    if with_words:
        words = distinctive_words(Sample.of(fit.corpus, leaves, num_leaves, fit.data))
    indent = 0.25 + 0.09 * min(max(len(name.encode(errors="replace")) for name in fit.names), 13)
    cells = int((WIDTH - BRANCHES - indent - 0.55) / 0.07)
    shares = acts.sum(axis=1) / len(states)
    for row, leaf in enumerate(listed):
        y, act = _y(row), main_act[leaf]
        name = fit.names[act] + "+" * int(num_acts[leaf] > 1)
        drawing.add(
            Text(BRANCHES + 0.06, y, name, 14, act_colour(act), bold=True),
            Text(BRANCHES + indent, y, " · ".join(words[leaf][:4]), cells),
            Text(WIDTH - 0.05, y, percent(shares[leaf]), colour=MUTED, align="right"),
        )
    return drawing


def _y(row: int) -> float:
    return 0.05 + ROW * (row + 0.5)
