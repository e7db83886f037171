"""The sizes of the acts, and their table against reference labels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dialact.evaluation.metrics import contingency
from dialact.models.errors import InputError
from dialact.pipeline.view import FitView
from dialact.plots.drawing import Box, Drawing, Text
from dialact.plots.style import INK, MUTED, WIDTH, act_colour, percent

if TYPE_CHECKING:
    from dialact.plots.canvas import Plot

ROW = 0.25
"""The height of a line, in inches."""


def plot_sizes(fit: FitView, max_acts: int = 20) -> "Plot":
    """Draw the share of the utterances in each of the largest acts."""
    acts, rest = fit.acts[:max_acts], fit.acts[max_acts:]
    drawing = Drawing("The share of each act", ROW * (len(acts) + bool(rest)) + 0.1)
    left, largest = 3.0, max(act.size for act in acts)
    for row, act in enumerate(acts):
        y, length = 0.05 + ROW * (row + 0.5), act.size / largest * (WIDTH - left - 0.5)
        drawing.add(
            Text(0.02, y, act.title, 41),
            Box(left, y - 0.08, length, 0.16, act_colour(act.number)),
            Text(left + length + 0.06, y, percent(act.share), colour=MUTED),
        )
    if rest:
        others = f"and {len(rest):,} smaller, with {percent(sum(act.share for act in rest))} in all"
        drawing.add(Text(0.02, 0.05 + ROW * (len(acts) + 0.5), others, colour=MUTED))
    return drawing.figure()


def label_table(fit: FitView) -> pd.DataFrame:
    """Count the labelled utterances of each act (row) with each reference label (column).

    Acts that share their commonest label are side by side, so that a good fit lies along the
    diagonal. The index is the acts' numbers.
    """
    if fit.reference is None or fit.reference.max() < 0:
        raise InputError("The corpus has no reference labels to compare the acts with.")
    counts = contingency(fit.labels, fit.reference).toarray()
    columns = np.argsort(-counts.sum(axis=0), kind="stable")[: counts.any(axis=0).sum()]
    rows = np.flatnonzero(counts.any(axis=1))
    rows = rows[np.argsort(counts[rows][:, columns].argmax(axis=1), kind="stable")]
    names = [fit.corpus.reference_names[column] for column in columns]
    return pd.DataFrame(counts[rows][:, columns], pd.Index(rows, name="act"), names)


def largest_part(table: pd.DataFrame, max_acts: int, max_labels: int) -> pd.DataFrame:
    """Keep the largest acts and the commonest labels of a `label_table`, in the same order."""
    return table[table.index.isin(table.sum(axis=1).nlargest(max_acts).index)].iloc[:, :max_labels]


def plot_labels(fit: FitView, max_acts: int = 30, max_labels: int = 20) -> "Plot":
    """Draw `label_table`, each cell shaded by its share of its act."""
    whole = label_table(fit)
    table = largest_part(whole, max_acts, max_labels)
    shares = table.to_numpy() / whole.sum(axis=1).loc[table.index].to_numpy()[:, None]
    left, top, column = 3.0, 1.3, 0.45
    xs, ys = left + column * np.arange(table.shape[1] + 1), top + ROW * np.arange(len(table) + 1)

    drawing = Drawing("The acts against the labels", ys[-1] + 0.05, xs[-1] + 0.9)
    for x, label in zip(xs + column / 2, table.columns, strict=False):
        drawing.add(Text(x, top - 0.1, label, 20, angle=45))
    for y, act in zip(ys + ROW / 2, table.index, strict=False):
        drawing.add(Text(0.02, y, fit.acts[act].title, 41))
    for i, j in np.argwhere(shares > 0):
        count, ink = str(table.iat[i, j]), "#ffffff" if shares[i, j] > 0.6 else INK
        drawing.add(
            Box(xs[j], ys[i], column, ROW, "#1b4f9c", opacity=shares[i, j]),
            Text(xs[j] + column / 2, ys[i] + ROW / 2, count, colour=ink, size=8, align="center"),
        )
    return drawing.figure()
