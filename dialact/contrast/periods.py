"""The day, week, month, quarter or year of each date in a column."""

import warnings

import numpy as np
import pandas as pd

from dialact.models.errors import InputError
from dialact.terminal import plain

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "", "year": "%Y"}

_END = r"(?:$|[T\s,_])"
_YEAR_FIRST = rf"^(\d{{4}})(?:[-/.年]\s?(\d\d?)(?:[-/.月]\s?(\d\d?))?)?[年月日.]?{_END}"
_COMPACT = rf"^(\d{{4}})(\d\d)(\d\d){_END}"
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_END}"
_UNIX = r"\d{9,10}(?:\d{3})?(?:\.\d+)?"
_ZONE = r"(:\d\d(?:\s*[AaPp][Mm])?)\s*(?:GMT|UTC)?[+-]\d\d:?\d\d"


def periods_of(values: pd.Series, period: str, column: str) -> pd.Series:
    """Name the period of each date, given as text, so that the names sort in time.

    A date counts as it is written, whatever its time zone. Unix times count in UTC.
    """
    if (period := str(period).lower().removesuffix("s")) not in PERIODS:
        raise InputError(f"There is no period {period!r}; choose from {', '.join(PERIODS)}.")
    readings = [dates for dates in _readings(values, period) if dates.notna().all()]
    if not readings:
        unread = min((dates.isna() for dates in _readings(values, period)), key=np.sum)
        raise InputError(
            f"{plain(values[unread].iloc[0], 40)!r} in {column!r} does not tell its {period}. "
            "Write dates as 2024-03-31, or leave out the period."
        )
    first, *others = (_names(dates, period) for dates in readings)
    for other in others:
        if not other.equals(first):
            raise InputError(
                f"The dates in {column!r}, such as {plain(values[other != first].iloc[0], 40)!r}, "
                "could have the day or the month first. Write them as 2024-03-31."
            )
    return first


def _names(dates: pd.Series, period: str) -> pd.Series:
    if period == "quarter":
        return dates.dt.year.astype(str) + "-Q" + dates.dt.quarter.astype(str)
    days, distinct = pd.factorize(dates.dt.normalize())
    return pd.Series(distinct.strftime(PERIODS[period])[days], dates.index)


def _readings(values: pd.Series, period: str) -> list[pd.Series]:
    """Return the dates with the day before the month, and after it. NaT is one not understood."""
    parts = values.str.extract(_YEAR_FIRST).fillna(values.str.extract(_COMPACT)).astype(float)
    # A date may stop at the month or the year, if the period is no finer.
    missing = {"year": {1: 1, 2: 1}, "quarter": {2: 1}, "month": {2: 1}}.get(period, {})
    certain = _dates(*(part for _, part in parts.fillna(missing).items()))

    unix = values[values.str.fullmatch(_UNIX)].astype(float)
    certain = certain.fillna(pd.to_datetime(unix.where(unix < 1e11, unix / 1000), unit="s"))
    named = values[values.str.contains(r"[A-Za-z]{3}.*\d{4}(?!:)") & certain.isna()]
    with warnings.catch_warnings(action="ignore"):  # pandas warns of zones that it does not know.
        local = named.str.replace(_ZONE, r"\1", regex=True)
        dates = pd.to_datetime(local, format="mixed", errors="coerce", utc=True)
    certain = certain.fillna(dates.dt.tz_localize(None))

    a, b, year = (part for _, part in values.str.extract(_YEAR_LAST).astype(float).items())
    # Two digits are read as strptime reads them.
    year = year.where(year >= 100, year + np.where(year < 69, 2000, 1900))
    return [certain.fillna(_dates(year, b, a)), certain.fillna(_dates(year, a, b))]


def _dates(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    return pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce")
