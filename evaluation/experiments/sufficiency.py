"""What a comparison says of truncation levels: where they bind, and where they stop mattering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dialact.evaluation.experiments.truncation import TRUNCATED_METHODS, Row
from dialact.inference.catalogue import METHODS

NAMES = {name: METHODS[name].title for name in ("gibbs", *TRUNCATED_METHODS)}

LEAST_GAIN = 0.01
"""A smaller gain in the held-out log predictive, in nats a token, does not matter."""

LEAST_GROWTH = 1.2
"""Nor does a smaller factor, or one more cluster, in the number that covers 99%."""


def held_out_gap(row: Row, other: Row, *, single: bool = False) -> tuple[float, float | None]:
    """Return how much better `row` predicts, and the standard error over paired dialogues."""
    gaps = row.held_out_by_dialogue - other.held_out_by_dialogue
    if single:
        gaps = row.single_by_dialogue - other.single_by_dialogue
    error = float(gaps.std(ddof=1) * np.sqrt(len(gaps))) if len(gaps) > 1 else None
    return float(gaps.sum()), error


def predicts_better(row: Row, other: Row) -> bool:
    """Return whether the gap is large enough to matter, and over two standard errors."""
    gap, error = held_out_gap(row, other)
    return gap > max(LEAST_GAIN, 2 * (error or 0))


class Sufficiency(NamedTuple):
    """The level at which truncation stops mattering, or None with the reason."""

    level: int | None
    reason: str = ""


def sufficiency(rows: Sequence[Row]) -> Sufficiency:
    """Find the lowest of one method's ascending levels from which on none binds.

    Those levels must then all give the same answer. If they do not, the runs owe more to chance
    than to their levels.
    """
    highest = rows[-1].truncation or 0
    ample = rows[max((index + 1 for index, row in enumerate(rows) if row.binds), default=0) :]
    if len(ample) < 2:
        fault = "no higher level confirms" if ample else "it still binds at"
        return Sufficiency(None, f"{fault} {highest}. Compare again with {2 * highest} as well")
    counts = [row.clusters_99 for row in ample]
    if max(counts) > max(LEAST_GROWTH * min(counts), min(counts) + 1) or any(
        predicts_better(row, other) for row in ample for other in ample
    ):
        levels = ", ".join(str(row.truncation) for row in ample)
        return Sufficiency(
            None, f"the runs at {levels} differ though none binds. Compare again with more sweeps"
        )
    return Sufficiency(ample[0].truncation)


def by_method(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Group the rows of the truncated methods."""
    return {method: [row for row in rows if row.method == method] for method in TRUNCATED_METHODS}


def alarms(rows: Sequence[Row]) -> list[str]:
    """Name the levels at which each method's truncation binds."""
    sentences = []
    for method, own in by_method(rows).items():
        if levels := ", ".join(str(row.truncation) for row in own if row.binds):
            sentences.append(
                f"The truncation binds for {NAMES[method]} at {levels}: the number of clusters "
                "there is a cap, not a finding."
            )
    return sentences


def findings(rows: Sequence[Row]) -> list[str]:
    """Say where truncation stops mattering, and how each method then stands to collapsed Gibbs."""
    collapsed, sentences = rows[0], []
    for method, own in by_method(rows).items():
        level, reason = sufficiency(own)
        if level is None:
            sentences.append(f"For {NAMES[method]}, no level is shown to be enough: {reason}.")
        else:
            row = next(row for row in own if row.truncation == level)
            sentences.append(
                f"For {NAMES[method]}, truncation stops mattering at {level}. "
                f"{_standing(row, collapsed)}"
            )
    if apart := dict.fromkeys(NAMES[row.method] for row in rows if row.chains_disagree):
        sentences.append(
            f"Chains of {' and of '.join(apart)} disagree on the number of clusters, so read those "
            "numbers as rough. No range here is a posterior interval."
        )
    return sentences


def _standing(row: Row, collapsed: Row) -> str:
    averaged, single = (_gap(*held_out_gap(row, collapsed, single=s)) for s in (False, True))
    better, worse = predicts_better(row, collapsed), predicts_better(collapsed, row)
    verdict = "better" if better else "worse" if worse else "about as well"
    return (
        f"At {row.truncation} it finds {row.clusters:.0f} clusters to collapsed Gibbs's "
        f"{collapsed.clusters:.0f}, and predicts {verdict} ({averaged} nats a token, or "
        f"{single} for single partitions)."
    )


def _gap(gap: float, error: float | None) -> str:
    return f"{gap:+.3f}" if error is None else f"{gap:+.3f} ± {error:.3f}"
