"""Whether a truncation level caps the answer, and how to find one that does not."""

from collections.abc import Callable

from dialact.inference.draws import Draws

DEFAULT_TRUNCATION = 64
"""The number of sticks that a truncated method starts with."""

MAX_TRUNCATION = 1024
"""Where `with_room` stops: an HMM's pass costs the square of the level."""

MOST_OCCUPIED = 0.9
"""The largest share of the sticks that clusters may fill, on average."""

MOST_LAST_STICK = 0.01
"""The largest mean weight of the last stick, which stands in for all that were cut off."""


def truncation_binds(draws: Draws, truncation: int) -> bool:
    """Return whether the clusters nearly fill the sticks, or the last stick has real weight."""
    crowded = draws.sampled("num_clusters").mean() > MOST_OCCUPIED * truncation
    heavy = "last_stick" in draws.trace and draws.sampled("last_stick").mean() > MOST_LAST_STICK
    return bool(crowded or heavy)


def with_room(
    run: Callable[[int], Draws], truncation: int = DEFAULT_TRUNCATION
) -> tuple[Draws, int]:
    """Call ``run(level)``, and again at twice the level for as long as the truncation binds.

    Returns the last draws and their level. They may still bind at `MAX_TRUNCATION`.
    """
    draws = run(truncation)
    while truncation < MAX_TRUNCATION and truncation_binds(draws, truncation):
        truncation = min(2 * truncation, MAX_TRUNCATION)
        draws = run(truncation)
    return draws, truncation
