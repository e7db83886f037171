"""Entropy and mutual information of counts, in bits."""

import numpy as np
from jaxtyping import Float, Real


def n_log_n(counts: Real[np.ndarray, " *shape"] | float) -> Float[np.ndarray, " *shape"]:
    """Return n log₂ n of whole numbers, which is 0 at n = 0."""
    counts = np.asarray(counts, float)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)))


def total_entropy(counts: Real[np.ndarray, " *shape"]) -> float:
    """Return the entropy of the counts' shares, multiplied by their total."""
    return float(n_log_n(np.asarray(counts.sum())) - n_log_n(counts).sum())


def total_information(
    rows: Real[np.ndarray, " row"],
    columns: Real[np.ndarray, " column"],
    cells: Real[np.ndarray, " *cell"],
) -> float:
    """Return a table's mutual information, multiplied by its total, given its margins and cells."""
    return total_entropy(rows) + total_entropy(columns) - total_entropy(cells)


def pooling_entropy(
    first: Real[np.ndarray, " *#shape"] | float, second: Real[np.ndarray, " *#shape"]
) -> Float[np.ndarray, " *shape"]:
    """Return the bits that it takes to tell two sets of these sizes apart again, once pooled."""
    return np.asarray(n_log_n(first + second) - n_log_n(first) - n_log_n(second))
