"""The annealing that opens a chain's warm-up, so that the chain forgets its random start.

At a low power of the likelihood, needless clusters dissolve. Raising the power slowly then lets
the well-founded ones form first. Draws made on the way are never kept.
"""

LOWEST_SHARE = 0.55
"""Where the power starts, as a share of the model's own."""

HOLD = 0.2
"""The share of the annealing that is spent there."""


def power_share(sweep: int, annealing: int) -> float:
    """Return the share of the model's power at a sweep, which is 1 from sweep `annealing` on."""
    if sweep >= annealing:
        return 1.0
    return float(LOWEST_SHARE ** min(1, (1 - sweep / annealing) / (1 - HOLD)))


def annealing_sweeps(num_sweeps: int, default_sweeps: int) -> int:
    """Return how many sweeps a chain anneals for: a third of them, but no more than by default.

    So a run of at least the default length can be extended without starting again.
    """
    return min(num_sweeps, default_sweeps) // 3
