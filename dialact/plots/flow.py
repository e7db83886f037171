"""The flow of a dialogue: which acts follow which, and who speaks."""

from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Int
from scipy import sparse

from dialact.describe import Act, speakers_of
from dialact.pipeline.summary import counted
from dialact.pipeline.view import FitView
from dialact.plots.arcs import Arrow, Node, arc_diagram, reading_order
from dialact.plots.drawing import Drawing
from dialact.plots.style import MUTED, act_colour, percent, printable

if TYPE_CHECKING:
    from dialact.plots.canvas import Plot

MIN_SIZE = 0.005
"""An act with a smaller share of the utterances is drawn only if a main move leads to it."""

PAIR_SIZE, PAIR_SHARE = 0.01, 0.75
"""An act of this size is drawn whatever its rank, if one other follows this share of it."""


def plot_flow(fit: FitView, max_acts: int = 14, min_share: float = 0.25) -> "Plot":
    """Draw what follows each of the largest acts, and who says it.

    An arrow gives the share of an act's utterances that the other act follows, and is dashed if
    the same speaker mostly goes on. Each act has its commonest way in and way out, and any other
    that reaches `min_share`. Such moves, and pairs such as a question and its answer, bring in up
    to `max_acts` smaller acts. The rest share one box. Arrows on the right lead down and those on
    the left lead back up. ↻ is the share that repeats.
    """
    return draw_flow(fit, max_acts, min_share).figure()


def draw_flow(fit: FitView, max_acts: int = 14, min_share: float = 0.25) -> Drawing:
    """Draw the marks of `plot_flow`."""
    moves, continued = _count_moves(fit)
    drawn = _acts_to_draw(moves, max_acts, min_share)
    rest = sorted(set(range(fit.num_acts)) - set(drawn))
    # The nodes are the start, the acts that are drawn, any others as one, and the end.
    size = len(drawn) + bool(rest) + 2
    node_of = np.full(fit.num_acts + 2, size - 2)
    node_of[[*drawn, -2, -1]] = [*range(1, len(drawn) + 1), 0, size - 1]
    pool = sparse.eye_array(size, format="csr")[node_of]
    counts, same = ((pool.T @ table @ pool).toarray() for table in (moves, continued))
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shares, between = counts / sizes, counts * (1 - np.eye(size))
    main = (between == between.max(axis=1, keepdims=True)) | (between == between.max(axis=0))
    shown = (between > 0) & (main | (shares >= min_share))
    order = reading_order(shown * shares * np.sqrt(sizes))
    rows = np.argsort(order).tolist()

    nodes = [Node("start")]
    for node, act in enumerate(drawn, 1):
        repeats = shares[node, node] if shares[node, node] >= min_share else 0
        nodes.append(act_node(fit.acts[act], f"↻ {percent(repeats)}" if repeats else ""))
    if rest:
        share = sum(fit.acts[act].share for act in rest)
        nodes.append(Node(counted(len(rest), "other act"), f"{percent(share)} of the utterances"))
    nodes.append(Node("end"))
    has_turns = continued.sum() < len(fit.corpus) - fit.corpus.num_dialogues
    arrows = [
        Arrow(
            *(rows[source], rows[target], percent(shares[source, target])),
            nodes[source].colour if 0 < source <= len(drawn) else MUTED,
            shares[source, target],
            dashed=bool(has_turns and 2 * same[source, target] > counts[source, target]),
        )
        for source, target in np.argwhere(shown).tolist()
    ]
    return arc_diagram("Which acts follow which", [nodes[node] for node in order], arrows)


def act_node(act: Act, remark: str = "") -> Node:
    """Return an act's box, with its main speakers on the second line."""
    speakers = [(name, share) for name, share in act.speakers.items() if share >= 0.2]
    speakers = speakers[: 2 if len(remark) < 10 else 1]
    width = max((38 - len(remark)) // max(len(speakers), 1) - 4, 4)
    said_by = ", ".join(f"{printable(name, width)} {percent(share)}" for name, share in speakers)
    return Node(
        act.short_title, " · ".join(filter(None, [said_by, remark])), act_colour(act.number)
    )


def _count_moves(fit: FitView) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Count the moves between acts, and those in which the same speaker goes on.

    The start and the end of a dialogue are two more acts, numbered after the real ones.
    """
    corpus, size = fit.corpus, fit.num_acts + 2
    labels, starts = corpus.in_dialogue_order(fit.labels), corpus.starts
    before, lasts = np.where(starts, size - 2, np.roll(labels, 1)), labels[np.roll(starts, -1)]
    speakers = speakers_of(corpus)[0]
    goes_on = ~starts & (speakers == np.roll(speakers, 1))

    def count(
        sources: Int[np.ndarray, " move"], targets: Int[np.ndarray, " move"]
    ) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(sources)), (sources, targets)), (size, size))

    moves = count(before, labels) + count(lasts, np.full(len(lasts), size - 1))
    return moves, count(before[goes_on], labels[goes_on])


def _acts_to_draw(moves: sparse.csr_array, max_acts: int, min_share: float) -> list[int]:
    """Return the largest acts, those of fixed pairs, and all that main moves lead on to."""
    sizes = moves.sum(axis=1)
    start = len(sizes) - 2
    largest = np.argsort(-sizes[:start], kind="stable")[:max_acts].tolist()
    drawn = [act for act in largest if sizes[act] >= MIN_SIZE * sizes[:start].sum()] or largest[:1]
    strongest = sparse.csr_array(moves - sparse.diags_array(moves.diagonal())).max(axis=1).toarray()
    paired = (sizes >= PAIR_SIZE * sizes[:start].sum()) & (strongest >= PAIR_SHARE * sizes)
    drawn += sorted(set(np.flatnonzero(paired[:start]).tolist()) - set(drawn))[: max_acts // 2]
    waiting = [start, *drawn]
    while waiting:
        shares = moves[[source := waiting.pop(0)]].toarray()[0, :start] / sizes[source]
        found = [act for act in np.flatnonzero(shares >= min_share).tolist() if act not in drawn]
        found = found[: 2 * max_acts - len(drawn)]
        drawn += found
        waiting += found
    return drawn
