"""Positions and times as people write them, turned into numbers that sort.

Each function gives NaN for the values that it cannot read.
"""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from dialact.readers.table import Column, coded

Numbers = Float[np.ndarray, " value"]

HOUR = 3600
DAY = 24 * HOUR
CLOCK = r"(?i)^\[?(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?\s*(?:([ap])\.?\s?m\.?)?\]?$"
THOUSANDS = re.compile(r"\d{0,3}(\.\d{3})*")
"""If every value fits this, 1.200 may be a thousand and two hundred."""
SHORT_DATE = r"^(\d{1,4})([-/.])(\d{1,2})\2(\d{1,4})(?:,?\s+(.+))?$"
DIGITS = re.compile(r"[0-9]{1,100}")
ZONE = re.compile(r"(?<=[\d ])(?![AP]M\b)([A-Z]{2,5})\b(?=(?: \d{4})?$)")
HOURS_AHEAD = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9, "EST": -5, "EDT": -4},
    **{"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
"""The zones of email's date format, and a few other names that have one meaning."""


class Reading(NamedTuple):
    """A column's values as numbers, with seconds for times.

    Attributes
    ----------
    meanings
        The numbers under each usual meaning, such as with the day first and with the month first.
    rare_meanings
        Those under meanings that can bear out the input's order, but never change it.
    """

    kind: Literal["number", "clock", "date"]
    meanings: list[Numbers]
    rare_meanings: tuple[Numbers, ...] = ()


def read_column(column: Column, is_position: bool) -> Reading | None:
    """Read a column in the first way that fits the most values, if that is over half of them."""
    if column.dtype.kind == "M":
        return Reading("date", [_instants(pd.to_datetime(pd.Series(column), utc=True))])
    if column.dtype.kind == "f" and not is_position:
        return Reading("number", [_numbers(pd.Series(column))])
    codes, names = coded(column)
    if all(name.isdecimal() and len(name) <= 15 for name in names):
        return Reading("number", [names.astype(float)[codes]])
    values = pd.Series([unicodedata.normalize("NFKC", name) for name in names], dtype=object)
    best, most, num_filled = None, 0, int(np.sum(names != ""))
    for reading in _readings(values, is_position):
        counts = [int(np.isfinite(numbers).sum()) for numbers in reading.meanings]
        if max(counts) > max(most, num_filled / 2):
            most = max(counts)
            usual = [
                one[codes] for one, n in zip(reading.meanings, counts, strict=True) if n == most
            ]
            rare = [one[codes] for one in reading.rare_meanings if np.isfinite(one).sum() == most]
            best = Reading(reading.kind, usual, tuple(rare))
        if most == num_filled:
            break
    return best


def _readings(values: pd.Series, is_position: bool) -> Iterator[Reading]:
    # Turn 1.10 may follow 1.9, and a float cannot tell one 19-digit id from the next.
    dotted = [_numbered(values)] if is_position and any("." in one for one in values) else []
    if any(len(one) > 15 and one.isdecimal() for one in values):
        yield Reading("number", [_numbered(values)])
    if not all(map(THOUSANDS.fullmatch, values)):
        yield Reading("number", [_numbers(values), *dotted])
        yield Reading("date", [_seconds(values, "ISO8601")])
        yield Reading("clock", [_clock_times(values)])
        yield _short_dates(values)
    yield Reading("number", [_grouped(values, ",", "."), _grouped(values, ".", ","), *dotted])
    if is_position:
        yield Reading("number", [_numbered(values)])
    yield Reading("date", [_written_dates(values)])


def _numbers(values: pd.Series) -> Numbers:
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _grouped(values: pd.Series, thousands: str, point: str) -> Numbers:
    """Read ``1,234.5`` or ``1.234,5``."""
    bare = values.str.replace(rf"[{thousands}\s'’](?=\d{{3}}(?!\d))", "", regex=True)
    return _numbers(bare.mask(bare.str.contains(f"[{thousands}]")).str.replace(point, "."))


def _numbered(values: pd.Series) -> Numbers:
    """Rank ids such as ``t9``, ``d2_u10`` and ``1.10``, in which only the numbers differ."""
    shapes = [re.sub(r"[0-9]+(?:[.-][0-9]+)*", "0", value) for value in values]
    usual = Counter(filter(None, shapes)).most_common(1)
    numbers = [
        tuple(map(int, DIGITS.findall(value))) if usual and shape == usual[0][0] else ()
        for value, shape in zip(values, shapes, strict=True)
    ]
    ranks = {one: rank for rank, one in enumerate(sorted(set(filter(None, numbers))))}
    return np.array([ranks.get(one, np.nan) for one in numbers], float)


def _seconds(values: pd.Series, format: str | None) -> Numbers:
    with warnings.catch_warnings(action="ignore"):  # pandas warns where it cannot infer a format.
        return _instants(pd.to_datetime(values, format=format, errors="coerce", utc=True))


def _instants(times: pd.Series) -> Numbers:
    instants = times.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray((instants - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _clock_times(values: pd.Series) -> Numbers:
    """Read ``1:02:03.5``, ``59:30`` or ``3:04 PM`` as seconds."""
    fields = values.str.extract(CLOCK)
    first, second, third = (_numbers(fields[at]) for at in range(3))
    fraction = np.nan_to_num(_numbers(fields[3].fillna("").str.replace(",", ".")))
    half = fields[4].fillna("").str.lower().to_numpy()
    first = np.where(half == "", first, first % 12 + 12 * (half == "p"))
    # Beside 1:00:05, 59:30 is minutes and seconds. Beside 9:00:05, 9:01 is a time of day.
    short = np.isnan(third) & (half == "")
    hours = first[~np.isnan(third)]
    minutes_first = short & (len(hours) > 0 and hours.min() <= 1)
    whole = (first * HOUR + second * 60) / np.where(minutes_first, 60, 1)
    return np.asarray(whole + np.nan_to_num(third) + fraction)


def _short_dates(values: pd.Series) -> Reading:
    """Read ``1/2/24 3:04 PM`` with the month first, with the day first, and with the year first."""
    fields = values.str.extract(SHORT_DATE)
    first, second, third = (fields[at].fillna("") for at in (0, 2, 3))
    times = _clock_times(
        fields[4].fillna("0:00").str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    )

    def dated(year: pd.Series, month: pd.Series, day: pd.Series) -> Numbers:
        # As in C, a year of two digits is from 1969 to 2068.
        year = year.mask(
            year.str.len() == 2, year.map(lambda one: ("19" if one >= "69" else "20") + one)
        )
        date = (first + "-" + second + "-" + third).where(
            first.str.len() == 4, year + "-" + month + "-" + day
        )
        return np.asarray(_seconds(date, "%Y-%m-%d") + times)

    usual = [dated(third, first, second), dated(third, second, first)]
    return Reading("date", usual, (dated(first, second, third),))


def _written_dates(values: pd.Series) -> Numbers:
    """Read dates that a year and a month's name make certain, with any offset or named zone."""
    # JavaScript's GMT+0100 is an hour ahead, where the parser would take it as an hour behind.
    bare = values.str.replace(r"\s*\([^()]*\)$|(?:GMT|UTC)(?=[+-]\d)", "", regex=True)
    zones = bare.str.extract(ZONE)[0]
    ahead = (
        np.zeros(len(values))
        if zones.nunique(dropna=False) == 1
        else _numbers(zones.map(HOURS_AHEAD))
    )
    ahead = np.where(zones.isna(), 0, ahead)
    bare = bare.str.replace(ZONE, "", regex=True).str.strip()
    certain = bare.str.contains(r"^\d{4}-\d\d-\d\d|[A-Za-z]{3}") & bare.str.contains(
        r"(?<![\d+])(?<!:\d\d-)(?<! -)\d{4}\b|\b\d\d?-[A-Za-z]{3}-\d\d\b"
    )
    seconds = _seconds(bare.where(certain), None)  # One format for all is much the quicker.
    if (rest := np.isnan(seconds) & certain.to_numpy(bool)).any():
        seconds[rest] = _seconds(bare[rest], "mixed")
    return np.asarray(seconds - ahead * HOUR)
