"""The act tree."""

import numpy as np
from matplotlib.collections import LineCollection

from dialact.evaluation.metrics import contingency
from dialact.keywords import distinctive_words, membership, presence, words_of
from dialact.pipeline.view import FitView
from dialact.plots.canvas import MUTED, RULE, WIDTH, Plot, act_colour, percent, sheet, write

MAX_LEAVES = 40

ROW, BRANCHES = 0.21, 1.45
"""The height of a leaf and the width of the branches, in inches."""


def plot_tree(fit: FitView, max_leaves: int = MAX_LEAVES) -> Plot:
    """Draw how states merge, with the act, words and share of each.

    Merges are evenly spaced, from the most alike at the right. Branches within one act have its
    colour. With more than `max_leaves` states, the leaves are groups of the most alike.
    """
    tree, states, num_states = fit.tree, fit.states, fit.num_states
    num_leaves = min(num_states, max_leaves)
    leaf_of_state = tree.cut(num_leaves)
    leaves = leaf_of_state[states]
    sizes = np.bincount(leaves)
    tokens = words_of(fit.corpus, fit.data)
    words = distinctive_words(
        membership(leaves, num_leaves) @ presence(tokens), sizes, tokens.words
    )
    acts = contingency(leaves, fit.act_of_state[states])
    main_act, num_acts = acts.argmax(axis=1), np.diff(acts.indptr)

    figure, axes = sheet(ROW * num_leaves + 0.1)
    lines: list[list[tuple[float, float]]] = []
    colours: list[str] = []
    rows = iter(range(num_leaves))

    def draw(node: int) -> tuple[float, float, int | None]:
        """Draw all that is under a node. Return where it stands, and its act if it has just one."""
        merge = node - num_states
        if merge < num_states - num_leaves:
            while node >= num_states:
                node = tree.merges[node - num_states, 0]
            leaf, y = leaf_of_state[node], 0.05 + ROW * (next(rows) + 0.5)
            act, alone = int(main_act[leaf]), num_acts[leaf] == 1
            name = fit.names[act] + ("" if alone else "+")
            write(axes, BRANCHES + 0.06, y, name, 12, color=act_colour(act), fontweight="bold")
            write(axes, BRANCHES + indent, y, " · ".join(words[leaf][:4]), cells)
            write(axes, WIDTH, y, percent(sizes[leaf] / len(states)), color=MUTED, ha="right")
            return BRANCHES, y, act if alone else None
        x = 0.03 + (BRANCHES - 0.13) * (num_states - 2 - merge) / (num_leaves - 1)
        children = [draw(child) for child in sorted(tree.merges[merge])]
        y = (children[0][1] + children[1][1]) / 2
        for child_x, child_y, child_act in children:
            lines.append([(x, y), (x, child_y), (child_x, child_y)])
            colours.append(RULE if child_act is None else act_colour(child_act))
        return x, y, children[0][2] if children[0][2] == children[1][2] else None

    indent = 0.25 + 0.085 * min(max(len(name.encode()) for name in fit.names), 12)
    cells = int((WIDTH - BRANCHES - indent - 0.55) / 0.07)
    draw(2 * num_states - 2)
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1.5), autolim=False)
    return figure
