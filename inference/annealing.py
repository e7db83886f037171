"""The annealing that opens a chain's warm-up, so that the chain forgets its random start.

At a low power of the likelihood, needless clusters dissolve. Raising the power slowly then lets
the well-founded ones form first. Weaker ones would take many thousands of sweeps to form at the
model's own power, so it rises above that, where they form quickly. On the way back, those that
the model does not support dissolve again. Draws made on the way are never kept.
"""

import numpy as np
from jaxtyping import Float, Int

LOWEST_SHARE = 0.6
"""Where the power starts, as a share of the model's own."""

PEAKS = (1.2, 1.3, 1.15, 1.25)
"""How high it rises in successive chains. They differ, so that R-hat shows if that matters."""

_TURNS = (0.08, 0.5, 0.75, 1)
"""When it starts to rise, reaches its peak, starts to fall and ends, as shares of the annealing."""


def power_shares(
    sweeps: Int[np.ndarray, " sweep"], annealing: int, peak: float
) -> Float[np.ndarray, " sweep"]:
    """Return the share of the model's power at each sweep, which is 1 from sweep `annealing` on."""
    shares = np.interp(sweeps / max(annealing, 1), _TURNS, (LOWEST_SHARE, peak, peak, 1))
    return np.where(sweeps < annealing, shares, 1)


def annealing_sweeps(num_sweeps: int, default_sweeps: int) -> int:
    """Return how many sweeps a chain anneals for: a third of them, but no more than by default.

    So a run of at least the default length can be extended without starting again.
    """
    return min(num_sweeps, default_sweeps) // 3
