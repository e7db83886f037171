"""Times that fall although the rows are in order: at noon, at midnight, or in a new recording."""

import numpy as np
from jaxtyping import Float

from dialact.readers.assembly.times import DAY, HOUR
from dialact.readers.table import Rows

Keys = Float[np.ndarray, " row"]

EARLIEST_EPOCH = 1e8
"""Numbers from here on are seconds since 1970, or smaller units."""


def steps_of(keys: Keys | Rows, groups: Rows) -> Keys:
    """Return each key's rise from the one before it in its group, and 0 for the first."""
    return np.append(0, np.diff(keys) * (np.diff(groups) == 0))


def doubt_in_dates(keys: Keys, groups: Rows) -> str | None:
    """Say why dated times may be in the spoken order, if each of their falls has a cause."""
    steps = steps_of(keys, groups)
    same_day = steps_of(keys // DAY, groups) == 0
    noon = _is_twelve_hour(keys) & same_day & (steps < -3 * HOUR)
    sunday = keys // DAY % 7 == 3
    clocks_back = sunday & (steps > -HOUR) & (np.abs(keys % DAY - 2 * HOUR) <= HOUR)
    if np.all((noon | clocks_back)[steps < 0]):
        return "may pass noon on a 12-hour clock, or the end of summer time"
    return None


def doubt_in_clock(keys: Keys, groups: Rows) -> str | None:
    """Say why times of day may be in order: one that falls may be an afternoon's or tomorrow's."""
    steps, unwound = steps_of(keys, groups), steps_of(past_midnight(keys, groups), groups)
    if not np.any(unwound > 0) and (unwound.min() > -HOUR or np.sum(unwound < 0) > 2):
        return None  # The newest is first.
    all_day = np.ptp(keys) > DAY / 4
    wraps = all_day if _is_twelve_hour(keys) else keys.min() < DAY / 6 and keys.max() > DAY * 5 / 6
    # A log that has a few messages each day falls as often as every second row.
    shuffled = _is_shuffled(steps) and not (all_day and np.sum(steps < 0) <= np.sum(steps > 0))
    if wraps or not (shuffled or steps.min() > -HOUR):
        return "has no dates, and may pass noon or midnight"
    return None


def doubt_in_durations(keys: Keys, groups: Rows) -> str | None:
    """Say that small numbers under ``time`` may be durations, unless they only ever fall."""
    steps = steps_of(keys, groups)
    return (
        "may hold how long each turn took" if np.any(steps > 0) or np.sum(steps < 0) < 3 else None
    )


def doubt_in_offsets(keys: Keys, groups: Rows, speakers: Rows) -> str | None:
    """Say that offsets into a recording start again, if they do so for one speaker.

    A transcript may list all of one speaker and then the other, but neither goes back in time.
    """
    if _is_shuffled(steps_of(keys, groups)):
        return None
    rows = np.lexsort([speakers, groups])
    own, same = keys[rows], np.diff(groups[rows] * len(rows) + speakers[rows]) == 0
    # Two rows below the two before them, unlike a single row out of place.
    restarts = np.maximum(own[2:-1], own[3:]) < np.minimum(own[:-3], own[1:-2])
    if np.any(restarts & same[:-2] & same[1:-1] & same[2:]):
        return "starts again, as if another recording began"
    return None


def _is_shuffled(steps: Keys) -> bool:
    """Whether keys fall so often that the input's order cannot be the spoken one."""
    falls = np.sum(steps < 0)
    return bool(falls > 1 and 3 * falls >= np.sum(steps != 0))


def _is_twelve_hour(keys: Keys) -> bool:
    hours = keys % DAY // HOUR
    return bool(hours.min() >= 1 and hours.max() <= 12)


def is_elapsed(keys: Keys) -> bool:
    """Whether clock times count from the start of a recording."""
    return bool(keys.max() >= DAY or (keys.min() < HOUR and keys.max() < DAY / 2))


def past_midnight(keys: Keys, groups: Rows) -> Keys:
    """Take each step of a clock the shorter way round, if all then go in one direction."""
    period = DAY / 2 if _is_twelve_hour(keys) else DAY
    steps = (steps_of(keys, groups) + period / 2) % period - period / 2
    one_way = not (np.any(steps > 0) and np.any(steps < 0))
    return np.cumsum(steps) if one_way and not is_elapsed(keys) else keys
