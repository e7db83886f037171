"""The report's small pictures of the draws. `dialact.plots` has full ones, with axes to alter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dialact.evaluation.convergence.wording import quantity_name
from dialact.evaluation.prior import prior_num_clusters
from dialact.pipeline.view import FitView
from dialact.plots.drawing import Box, Drawing, Line, Text
from dialact.plots.style import MUTED, RULE, WASH, WIDTH, chain_colour, ticks

LEFT, RIGHT, TITLE, FOOT = 0.75, WIDTH - 0.2, 0.38, 0.5
"""In inches: the sides of a panel, the room above each, and that below the last."""

MAX_BINS, MAX_POINTS, MAX_CHAINS = 60, 400, 12

PRIOR_UTTERANCES, MIN_PASSES, MAX_PASSES = 400_000, 10, 200
"""How many utterances are seated to draw the prior. With too few passes, it is left out."""


@dataclass(frozen=True)
class _Panel:
    """A part of a drawing, with the ranges of its two scales."""

    drawing: Drawing
    top: float
    height: float
    across: tuple[float, float]
    up: tuple[float, float]

    def x(self, values: ArrayLike) -> np.ndarray:
        return np.asarray(np.interp(np.array(values), self.across, (LEFT, RIGHT)))

    def y(self, values: ArrayLike) -> np.ndarray:
        return np.asarray(np.interp(np.array(values), self.up, (self.top + self.height, self.top)))

    def bar(self, left: float, right: float, bottom: float, top: float, colour: str) -> None:
        (x, far), (floor, y) = self.x([left, right]), self.y([bottom, top])
        self.drawing.add(Box(x, y, far - x, floor - y, colour))

    def frame(self, title: str, note: str, number_format: str) -> None:
        floor, above = self.top + self.height, self.top - 0.13
        self.drawing.add(
            Line([(LEFT, self.top), (LEFT, floor), (RIGHT, floor)], RULE),
            Text(LEFT, above, title, bold=True),
            Text(RIGHT, above, note, colour=MUTED, size=8.5, align="right"),
        )
        for tick in ticks(*self.up, 4):
            label, y = format(tick, number_format), float(self.y(tick))
            self.drawing.add(Text(LEFT - 0.06, y, label, colour=MUTED, size=8, align="right"))

    def axis(self, label: str) -> None:
        y = self.top + self.height + 0.13
        for tick in ticks(*self.across, 7, 1):
            x = float(self.x(tick))
            self.drawing.add(Text(x, y, f"{tick:,.0f}", colour=MUTED, size=8.5, align="center"))
        self.drawing.add(Text((LEFT + RIGHT) / 2, y + 0.2, label, colour=MUTED, align="center"))


def draw_numbers(fit: FitView) -> Drawing:
    """Draw how often each number of clusters was drawn, under its prior where there is one."""
    diagnosis, model = fit.diagnosis, fit.model
    counts = fit.draws.sampled("num_clusters")
    title = "In the draws, which are not a posterior"
    if interval := diagnosis.interval:
        title = "After reading the corpus, with the interval shaded"
    elif diagnosis.approximate:
        title, interval = (
            "Pooled, with the approximate interval shaded",
            diagnosis.approximate.interval,
        )
    histograms = [(title, counts, MAX_BINS)]
    passes = min(PRIOR_UTTERANCES // len(fit.corpus), MAX_PASSES)
    if passes >= MIN_PASSES and model is not None and (model.exact or not model.sequential):
        prior = prior_num_clusters(model, fit.data, passes)
        histograms.insert(0, ("Prior: before seeing any words", prior[None], 1.5 * passes**0.5))

    seen = np.concatenate([values.ravel() for _, values, _ in histograms])
    across, height = (max(seen.min() - 2, 1) - 0.5, seen.max() + 2.5), 1.45
    drawing = Drawing(f"The number of {diagnosis.unit}", len(histograms) * (height + TITLE) + FOOT)
    for row, (title, values, max_bins) in enumerate(histograms):
        width = np.ceil((np.ptp(values) + 1) / max_bins)
        edges = np.arange(values.min() - 0.5, values.max() + width, width)
        shares = np.array([np.histogram(chain, edges, density=True)[0] for chain in values])
        tops = np.cumsum(shares, axis=0) / len(values)
        panel = _Panel(drawing, TITLE + row * (height + TITLE), height, across, (0, tops.max()))
        if values is counts and interval:
            panel.bar(interval[0] - 0.5, interval[1] + 0.5, *panel.up, WASH)
        for chain, at in np.argwhere(shares)[::-1].tolist():
            colour = chain_colour(chain) if values is counts else RULE
            panel.bar(edges[at], edges[at + 1], 0, tops[chain, at], colour)
        panel.frame(title, "", ".1%")
    panel.axis(f"number of {diagnosis.unit}")
    return drawing


def draw_traces(fit: FitView) -> Drawing:
    """Draw the main traces. Only the first panel's scale has room for the chains' starts."""
    draws, diagnosis, height = fit.draws, fit.diagnosis, 0.85
    names = ["num_clusters", "num_clusters_95", "log_joint"]
    drawing = Drawing("Each chain, sweep by sweep", len(names) * (height + TITLE) + FOOT)
    for row, name in enumerate(names):
        trace = draws.trace[name][:MAX_CHAINS]
        settled = trace[:, 3 * draws.num_warmup // 4 if row else 0 :]
        settled = settled[np.isfinite(settled)] if np.isfinite(settled).any() else np.zeros(1)
        margin, length = max(0.1 * np.ptp(settled), 1.5), trace.shape[1]
        up = (settled.min() - margin if row else 0, settled.max() + margin)
        panel = _Panel(drawing, TITLE + row * (height + TITLE), height, (0.5, length + 0.5), up)
        panel.bar(0.5, draws.num_warmup + 0.5, *up, WASH)
        sweeps = np.union1d(range(0, length, -(-length // MAX_POINTS)), range(min(length, 5)))
        for chain, values in enumerate(trace[:, sweeps]):
            # A line begins where it enters the scale for good.
            outside = np.flatnonzero(~((values >= up[0]) & (values <= up[1])))
            inside = slice(outside.max(initial=-1) + 1, None)
            points = np.column_stack([panel.x(sweeps[inside] + 1), panel.y(values[inside])])
            drawing.add(Line(points, chain_colour(chain), 1, 0.85))
        rhat = diagnosis.quantities[name].rhat
        title = quantity_name(name, diagnosis.unit).capitalize()
        panel.frame(title, "" if rhat is None else f"R-hat {rhat:.2f}", ",.0f")
    panel.axis("sweep")
    return drawing
