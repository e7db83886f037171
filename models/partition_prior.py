"""The prior probability of a whole partition."""

import numpy as np
from jaxtyping import Float, Int
from scipy.special import gammaln


def log_chinese_restaurant(sizes: Float[np.ndarray, " cluster"], concentration: float) -> float:
    """Return log p(z) = log [α^K Γ(α) Π Γ(n_k) / Γ(α + N)]."""
    normaliser = gammaln(concentration + sizes.sum()) - gammaln(concentration)
    return float(len(sizes) * np.log(concentration) + gammaln(sizes).sum() - normaliser)


def log_transitions(
    rows: Int[np.ndarray, " cell"],
    counts: Float[np.ndarray, " cell"],
    pseudo_counts: Float[np.ndarray, " cell"],
    pseudo_totals: Float[np.ndarray, " row"],
) -> float:
    """Return log p(z) of a Markov chain whose Dirichlet rows are integrated out.

    The cells are the transitions that occur, each with its row.
    """
    totals = np.bincount(rows, counts, len(pseudo_totals))
    cells = gammaln(counts + pseudo_counts) - gammaln(pseudo_counts)
    return float(cells.sum() - (gammaln(totals + pseudo_totals) - gammaln(pseudo_totals)).sum())
