"""Positions and times as people write them, turned into numbers that sort.

Each function gives NaN for the values that it cannot read.
"""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from jaxtyping import Float

Numbers = Float[np.ndarray, " value"]

DAY = 24 * 3600
CLOCK = r"(?i)^\[?(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?\s*(?:([ap])\.?m\.?)?\]?$"
THOUSANDS = re.compile(r"\d{0,3}(\.\d{3})*")
"""If every value fits this, 1.200 may be a thousand and two hundred."""
SHORT_DATE = r"^(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:,?\s+(.+))?$"


def readings(values: pd.Series) -> Iterator[list[Numbers]]:
    """Yield, for one way of writing after another, each meaning that the values could have."""
    if not all(map(THOUSANDS.fullmatch, values)):
        yield [_numbers(values)]
        yield [_seconds(values, "ISO8601")]
        yield [_clock_times(values)]
        yield _short_dates(values)
    yield [_grouped_numbers(values, ",", "."), _grouped_numbers(values, ".", ",")]
    yield [_numbered_ids(values)]
    # Only a month's name makes a free-form date certain.
    named = values.str.contains(r"[A-Za-z]{3}") & values.str.contains(r"\d\D+\d")
    yield [_seconds(values.where(named), "mixed")]


def _numbers(values: pd.Series) -> Numbers:
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped_numbers(values: pd.Series, thousands: str, point: str) -> Numbers:
    """Read ``1,234.5`` or ``1.234,5``."""
    bare = values.str.replace(rf"[{thousands}\s'’](?=\d{{3}}(?!\d))", "", regex=True)
    return _numbers(bare.mask(bare.str.contains(f"[{thousands}]")).str.replace(point, "."))


def _seconds(values: pd.Series, format: str) -> Numbers:
    with warnings.catch_warnings(action="ignore"):  # pandas warns of zones that it does not know.
        times = pd.to_datetime(values, format=format, errors="coerce", utc=True)
    instants = times.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray((instants - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _clock_times(values: pd.Series) -> Numbers:
    """Read ``1:02:03.5``, ``59:30`` or ``3:04 PM`` as seconds."""
    parts = values.str.extract(CLOCK)
    first, second, third = (_numbers(parts[at]) for at in range(3))
    fraction = np.nan_to_num(_numbers(parts[3].fillna("").str.replace(",", ".")))
    half = parts[4].fillna("").str.lower().to_numpy()
    first = np.where(half == "", first, first % 12 + 12 * (half == "p"))
    # Beside 1:00:05, 59:30 is minutes and seconds.
    minutes_first = np.isnan(third) & (half == "") & ~np.isnan(third).all()
    whole = (first * 3600 + second * 60) / np.where(minutes_first, 60, 1)
    return np.asarray(whole + np.nan_to_num(third) + fraction)


def _short_dates(values: pd.Series) -> list[Numbers]:
    """Read ``1/2/24 3:04 PM`` with the month first and with the day first."""
    parts = values.str.extract(SHORT_DATE)
    first, second, third = (parts[at].fillna("") for at in (0, 2, 3))
    times = parts[4].fillna("0:00").str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    year = third.where(third.str.len() > 2, "20" + third)
    dates = [
        (first + "-" + second + "-" + third).where(first.str.len() == 4, year + "-" + month_day)
        for month_day in (first + "-" + second, second + "-" + first)
    ]
    return [_seconds(date, "%Y-%m-%d") + _clock_times(times) for date in dates]


def _numbered_ids(values: pd.Series) -> Numbers:
    """Read ``t9`` and ``turn_10`` by their number, if nothing else differs."""
    parts = values.str.extract(r"^(\D+)(\d+)$")
    return np.where(parts[0].nunique() == 1, _numbers(parts[1]), np.nan)
