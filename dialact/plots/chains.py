"""The number of clusters, and whether the chains have mixed."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from dialact.evaluation.convergence.diagnostics import MIN_DRAWS
from dialact.evaluation.convergence.wording import quantity_name
from dialact.evaluation.datatree import posterior_names, to_datatree
from dialact.evaluation.partitions.distances import chain_distances
from dialact.evaluation.prior import prior_num_clusters
from dialact.inference.draws import Draws
from dialact.models.errors import InputError
from dialact.pipeline.view import FitView
from dialact.plots.canvas import Plot, note, panels, sheet, write
from dialact.plots.style import INK, RULE, WASH, chain_colour

MAX_BINS = 60
MAX_POINTS = 500

PRIOR_UTTERANCES = 1_000_000
"""How many utterances are seated to draw the prior, within 25 to 1,000 passes of the corpus."""


def plot_num_clusters(fit: FitView) -> Plot:
    """Draw the number of clusters in each chain, under its prior where the model has one."""
    diagnosis, model = fit.diagnosis, fit.model
    counts = fit.draws.sampled("num_clusters")
    title = "Draws, by chain: not a posterior"
    if diagnosis.interval:
        title = f"{'Tempered posterior' if diagnosis.target == 'tempered' else 'Posterior'}"
        title += ", by chain, with its 95% interval"
    prior = np.empty(0)
    if model is not None and (model.exact or not model.sequential):
        passes = min(max(PRIOR_UTTERANCES // len(fit.corpus), 25), 1000)
        prior = prior_num_clusters(model, fit.data, passes)

    titles = ["Prior: before seeing any words", title] if len(prior) else [title]
    figure, column = panels(titles, f"number of {diagnosis.unit}", 1.45 if len(prior) else 3.3)
    seen = np.append(counts, prior)
    low, high = max(seen.min() - 2, 1), seen.max() + 2
    if len(prior):
        # A hundred draws are too few for a bar at every number.
        edges = _edges(low, prior.max(), int(np.sqrt(len(prior)) * 1.5))
        density = np.histogram(prior, edges, density=True)[0]
        column[0].stairs(density, edges, fill=True, color=RULE)
    edges = _edges(counts.min(), counts.max(), MAX_BINS)
    shares = np.array([np.histogram(chain, edges, density=True)[0] for chain in counts])
    for chain, top in reversed(list(enumerate(np.cumsum(shares, axis=0) / len(counts)))):
        column[-1].stairs(top, edges, fill=True, color=chain_colour(chain))
    if diagnosis.interval:
        ends = diagnosis.interval[0] - 0.5, diagnosis.interval[1] + 0.5
        column[-1].axvspan(*ends, color=WASH, zorder=0)
    for axes in column:
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.1%}"))
    column[-1].set_xlim(low - 0.5, high + 0.5)
    return figure


def _edges(low: float, high: float, max_bins: int) -> np.ndarray:
    """Return bins that each hold equally many whole numbers."""
    width = np.ceil((high - low + 1) / max_bins)
    return np.arange(low - 0.5, high + width, width)


def plot_traces(fit: FitView, names: Sequence[str] | None = None) -> Plot:
    """Draw each chain's quantities sweep by sweep: all of them, or those named.

    The warm-up is shaded. Numbers of clusters are shown from the chains' starts. Other quantities
    may run off the scale while they anneal, so as not to flatten the rest.
    """
    draws, diagnosis = fit.draws, fit.diagnosis
    names = _chosen(draws, names)
    titles = [quantity_name(name, diagnosis.unit).capitalize() for name in names]
    label = "draw from the approximation" if diagnosis.target == "approximation" else "sweep"
    figure, column = panels(titles, label, 0.85)
    for axes, name in zip(column, names, strict=True):
        _trace(axes, draws.trace[name], draws.num_warmup, name.startswith("num_c"))
        if (rhat := diagnosis.quantities[name].rhat) is not None:
            note(axes, f"R-hat {rhat:.2f}")
    return figure


def _trace(axes: Axes, trace: np.ndarray, num_warmup: int, from_start: bool) -> None:
    sweeps = np.arange(1, trace.shape[1] + 1)
    marker = "o" if len(sweeps) < MIN_DRAWS else ""
    stride = -(-len(sweeps) // MAX_POINTS)
    for chain, values in enumerate(trace):
        style: dict[str, Any] = {"color": chain_colour(chain), "alpha": 0.85, "ms": 3}
        axes.plot(sweeps[::stride], values[::stride], lw=1, marker=marker, **style)
        if from_start:
            axes.plot(1, values[0], marker="o", clip_on=False, **style)
    axes.axvspan(0.5, num_warmup + 0.5, color=WASH, lw=0, zorder=0)
    axes.set_xlim(0.5, len(sweeps) + 0.5)
    settled = trace[:, 0 if from_start else 2 * num_warmup // 3 :]
    if len(settled := settled[np.isfinite(settled)]):
        whole = not (settled % 1).any()
        margin = max(0.1 * np.ptp(settled), 1 if whole else 1e-4 * np.abs(settled).max())
        axes.set_ylim(settled.min() - margin, settled.max() + margin)
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=whole))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.8g}"))


def plot_ranks(fit: FitView, names: Sequence[str] | None = None) -> Figure:
    """Draw ArviZ's rank plot. The lines of chains that have mixed stay near zero.

    Ties are broken at random, so that whole numbers and constant traces are ranked fairly. A
    single chain is compared with itself, half against half.
    """
    import matplotlib.pyplot as plt
    from arviz_plots import plot_rank

    draws, rng = fit.draws, np.random.default_rng(0)
    traces = {name: draws.sampled(name) for name in _chosen(draws, names)}
    if fit.diagnosis.num_draws < MIN_DRAWS:
        blank, axes = sheet(0.5)
        write(axes, 0.1, 0.25, f"A rank plot needs {MIN_DRAWS} draws a chain after the warm-up.")
        return blank
    for name, trace in traces.items():
        if len(trace) == 1:
            trace = trace[0, trace.size % 2 :].reshape(2, -1)
        order = np.lexsort([rng.random(trace.size), trace.ravel()])
        # ArviZ 0.8 scales each chain by its own highest rank, so one that is stuck low looks
        # perfect. Giving every chain both extremes cures that, and moves a line by about one draw.
        extremes = np.tile([-1, trace.size], (len(trace), 1))
        traces[name] = np.hstack([np.argsort(order).reshape(trace.shape), extremes])
    ranks = to_datatree(Draws(traces, 0, draws.partitions, draws.kept_sweeps))
    size = {"figsize": (3.4 * min(len(traces), 3), 2.3 * -(-len(traces) // 3)), "layout": "tight"}
    with warnings.catch_warnings():
        # ArviZ 1.3 calls a method that xarray has since deprecated.
        warnings.filterwarnings("ignore", "Dataset.to_array", FutureWarning)
        plots = plot_rank(ranks, backend="matplotlib", col_wrap=3, figure_kwargs=size)
    figure: Figure = plots.viz["figure"].item()
    # Left open, a notebook would show it a second time.
    plt.close(figure)
    return figure


def plot_distances(fit: FitView) -> Plot:
    """Draw the distance between drawn partitions. Pale blocks mean that chains stay apart."""
    matrix, chains = chain_distances(fit.draws.partitions)
    figure = Plot((4.6, 3.8), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        np.ma.masked_array(matrix, np.eye(len(matrix), dtype=bool)), cmap="Blues", vmin=0
    )
    numbers = np.unique(chains)
    middles = [np.flatnonzero(chains == chain).mean() for chain in numbers]
    axes.set(xlabel="chain", ylabel="chain", xticks=middles, yticks=middles)
    axes.set(xticklabels=numbers, yticklabels=numbers)
    axes.tick_params(length=0, labelcolor=INK)
    figure.colorbar(image, label="variation of information (bits)")
    return figure


def _chosen(draws: Draws, names: Sequence[str] | None) -> list[str]:
    known = posterior_names(draws)
    chosen = [names] if isinstance(names, str) else list(names or known)
    if unknown := set(chosen) - set(known):
        raise InputError(f"There is no trace {min(unknown)!r}; choose from {', '.join(known)}.")
    return chosen
