"""Figures of a fit. Each call returns a Matplotlib figure, and the report shows the same ones."""

from dialact.plots.acts import label_table, plot_labels, plot_sizes
from dialact.plots.chains import plot_distances, plot_num_clusters, plot_ranks, plot_traces
from dialact.plots.checks import plot_checks
from dialact.plots.flow import plot_flow
from dialact.plots.tree import plot_tree

__all__ = [
    "label_table",
    "plot_checks",
    "plot_distances",
    "plot_flow",
    "plot_labels",
    "plot_num_clusters",
    "plot_ranks",
    "plot_sizes",
    "plot_traces",
    "plot_tree",
]
