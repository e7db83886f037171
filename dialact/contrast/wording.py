"""A contrast in words."""

import pandas as pd

from dialact.contrast.findings import Findings, higher_first, largest_first
from dialact.pipeline.summary import counted, wrapped
from dialact.terminal import plain, table

NUM_SHOWN = 10


def points(difference: float) -> str:
    """Write a difference of shares in percentage points, with its sign."""
    text = f"{100 * difference:+.1f}" if abs(difference) < 0.0995 else f"{100 * difference:+.0f}"
    return "0" if float(text) == 0 else text.replace("-", "−")


def headline(found: Findings) -> str:
    """Say in how many acts and moves the groups differ."""
    acts = found.differences.loc[found.differences["notable"], "act"].nunique()
    moves = len(
        found.transitions.loc[found.transitions["notable"], ["act", "next"]].drop_duplicates()
    )
    parts = [counted(n, noun) for n, noun in ((acts, "act"), (moves, "transition")) if n]
    return f"Notable differences in {' and '.join(parts)}" if parts else "No notable difference"


def notable_shares(found: Findings) -> pd.DataFrame:
    """Return the notable differences, with the higher group first and both groups' shares."""
    rows = higher_first(largest_first(found.differences))
    shares = found.shares.set_index(["act", "group"])["share"]
    return rows.assign(
        **{
            f"{side}_share": shares.reindex(
                pd.MultiIndex.from_frame(rows[["act", side]])
            ).to_numpy()
            for side in ("group", "versus")
        }
    )


def account(found: Findings) -> str:
    """Return the groups, the largest notable differences, and whose acts they describe."""
    groups = ", ".join(
        f"{row.group} ({counted(row.dialogues, 'dialogue')})" for row in found.groups.itertuples()
    )
    blocks = [wrapped(f"By {found.by}: {groups}.", *found.notes), wrapped(f"{headline(found)}.")]
    moves = higher_first(largest_first(found.transitions))
    for heading, rows in (("act", notable_shares(found)), ("transition", moves)):
        lines = [[heading, "more in", "than in", "points (95% interval)"]]
        # With many groups, an act's clearest pair speaks for it.
        shown = rows.drop_duplicates(rows.columns.intersection(["act", "next"])).head(NUM_SHOWN)
        for row in shown.itertuples():
            name = found.title_of(row.act)
            if heading == "transition":
                ends = (plain(found.model_title(act), 22) for act in (row.act, row.next))
                name = " → ".join(ends)
            lines.append(
                [
                    plain(name, 47),
                    f"{plain(row.group, 14)} {row.group_share:.1%}",
                    f"{plain(row.versus, 14)} {row.versus_share:.1%}",
                    f"{points(row.difference)} ({points(row.low)} to {points(row.high)})",
                ]
            )
        more = f"\nand {len(rows) - len(shown):,} more" * (len(rows) > len(shown))
        blocks += [table(lines) + more] * bool(len(rows))
    return "\n\n".join([*blocks, wrapped(found.describes)])
