"""A contrast as a web page: one file that works offline, with no script."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from dialact.contrast import figures
from dialact.contrast.findings import Findings, higher_first, largest_first
from dialact.contrast.wording import headline, notable_shares, points
from dialact.pipeline.view import FitView
from dialact.report.page import is_japanese
from dialact.report.templating import fill
from dialact.report.without_text import WithoutText

MAX_ACTS, MAX_MOVES, MAX_FLOWS, MAX_ROWS = 40, 40, 2, 300
"""How many the page shows of each. The tables beside it have them all."""


def render(found: Findings) -> str:
    """Return the page, to be written as UTF-8."""
    moves = higher_first(largest_first(found.transitions))
    pairs = figures.pairs_by_notable_moves(found)[:MAX_FLOWS]
    return fill(
        "contrast.html",
        **_shared(found),
        colours=figures.group_colours(found),
        japanese=is_japanese("".join(found.examples["text"])),
        acts=_cards(found, notable_shares(found).assign(next="")),
        moves=_cards(found, moves)[:MAX_MOVES],
        num_moves=len(moves[["act", "next"]].drop_duplicates()),
        shares=figures.draw_shares(found, MAX_ACTS),
        flows=[figures.draw_flow(found, *pair) for pair in pairs] or [figures.draw_flow(found)],
        positions=figures.draw_positions(found, MAX_ACTS),
        suggested=any(found.model_title(act) != act for act in found.positions["act"].unique()),
        max_acts=MAX_ACTS,
        max_rows=MAX_ROWS,
        tables={name: _clearest(getattr(found, name)) for name in ("differences", "transitions")},
    )


def notebook_html(found: Findings) -> str:
    """Return the largest notable differences, for a notebook's output cell."""
    rows = list(notable_shares(found).head(15).itertuples())
    return fill("contrast_notebook.html", **_shared(found), rows=rows)


def without_text(found: Findings) -> Findings:
    """Return the findings with no utterance, no word of one, and no speaker's name."""
    bare = WithoutText(found.fit)
    names = dict(zip(found.fit.names, bare.names, strict=True))

    def masked(table: pd.DataFrame) -> pd.DataFrame:
        columns = table.columns.intersection(["act", "next", "group", "versus"])
        distinct = {name for column in columns for name in table[column].unique()}
        aliases = {name: names.get(name) or bare.masked(name) for name in distinct}
        return table.assign(**{column: table[column].map(aliases) for column in columns})

    tables = ("groups", "shares", "differences", "transitions", "positions")
    return replace(
        found,
        **{name: masked(getattr(found, name)) for name in tables},
        fit=cast(FitView, bare),
        examples=found.examples[:0],
        notes=tuple(map(bare.masked, found.notes)),
    )


def _shared(found: Findings) -> dict[str, Any]:
    return {"found": found, "headline": headline(found), "points": points}


def _cards(found: Findings, notable: pd.DataFrame) -> list[dict[str, Any]]:
    """Gather each act's or move's notable differences, with the examples of the largest."""
    examples = dict(list(found.examples.groupby(["act", "next", "group"])))
    cards = []
    for key, rows in notable.groupby(["act", "next"], sort=False):
        sides = [group for group in rows.iloc[0][["group", "versus"]] if (*key, group) in examples]
        cards.append(
            {
                "act": key[0],
                "next": key[1],
                "rows": list(rows.itertuples()),
                "examples": {group: list(examples[*key, group].itertuples()) for group in sides},
            }
        )
    return cards


def _clearest(table: pd.DataFrame) -> list[Any]:
    """Return the rows whose intervals lie furthest from 0, the notable first."""
    clear = table.assign(clear=np.maximum(table["low"], -table["high"]))
    return list(
        clear.sort_values(["notable", "clear"], ascending=False).head(MAX_ROWS).itertuples()
    )
