"""What a comparison says of truncation levels: where they bind, and where they stop mattering."""

from collections.abc import Sequence

import numpy as np

from dialact.evaluation.experiments.truncation import TRUNCATED_METHODS, Row

NAMES = {"gibbs": "collapsed Gibbs", "blocked": "blocked Gibbs", "vi": "variational inference"}

LEAST_GAIN = 0.01
"""A smaller gain in the held-out log predictive, in nats a token, does not matter."""

LEAST_GROWTH = 1.2
"""Nor does a smaller factor, or one more cluster, in the number that covers 99%."""


def held_out_gap(row: Row, other: Row) -> tuple[float, float | None]:
    """Return how much better `row` predicts, and the standard error over paired dialogues."""
    gaps = row.held_out_by_dialogue - other.held_out_by_dialogue
    error = float(gaps.std(ddof=1) * np.sqrt(len(gaps))) if len(gaps) > 1 else None
    return float(gaps.sum()), error


def predicts_better(row: Row, other: Row) -> bool:
    """Return whether the gap is large enough to matter, and over two standard errors."""
    gap, error = held_out_gap(row, other)
    return gap > max(LEAST_GAIN, 2 * (error or 0))


def sufficient_level(rows: Sequence[Row]) -> int | None:
    """Return the lowest of one method's ascending levels that no higher one improves on.

    Neither it nor any higher level may bind. None means that the highest does.
    """
    for index, row in enumerate(rows):
        most_clusters = max(LEAST_GROWTH * row.clusters_99, row.clusters_99 + 1)
        if not any(
            higher.binds or predicts_better(higher, row) or higher.clusters_99 > most_clusters
            for higher in rows[index:]
        ):
            return row.truncation
    return None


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
        level, highest = sufficient_level(own), own[-1]
        if level is None:
            sentences.append(
                f"For {NAMES[method]}, truncation still matters at {highest.truncation}, the "
                f"highest level tried. Compare again with {2 * (highest.truncation or 0)} or more."
            )
        elif level == highest.truncation:
            lowest_free = next(row.truncation for row in own if not row.binds)
            doubt = (
                "no higher level was tried to confirm it"
                if lowest_free == level
                else f"{level}, the highest tried, still changes the answer, perhaps by chance"
            )
            sentences.append(
                f"For {NAMES[method]}, the truncation does not bind at {lowest_free}, but {doubt}. "
                f"{_standing(highest, collapsed)}"
            )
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
    gap, error = held_out_gap(row, collapsed)
    better, worse = predicts_better(row, collapsed), predicts_better(collapsed, row)
    verdict = "better" if better else "worse" if worse else "about as well"
    margin = "" if error is None else f" ± {error:.3f}"
    return (
        f"At {row.truncation} it finds {row.clusters:.0f} clusters to collapsed Gibbs's "
        f"{collapsed.clusters:.0f}, and predicts {verdict} ({gap:+.3f}{margin} nats a token)."
    )
