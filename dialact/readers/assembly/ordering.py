"""The order in which rows were spoken: the input's own, unless a column leaves no doubt."""

import numpy as np
from jaxtyping import Float

from dialact.models.errors import InputError
from dialact.readers.assembly.times import DAY, HOUR, Reading, read_column
from dialact.readers.columns import POSITION_NAMES, SERIAL_NAMES, TIME_NAMES, matching
from dialact.readers.notes import Notes, quote
from dialact.readers.table import Rows, Table, cell_text

Keys = Float[np.ndarray, " row"]

EARLIEST_EPOCH = 1e8
"""Numbers from here on are seconds since 1970, or smaller units."""


class _DoubtError(Exception):
    """A column disagrees with the input's order, but that order may well be right."""


def spoken_order(
    table: Table,
    dialogues: Rows,
    speakers: Rows,
    names: list[str],
    chosen: bool,
    strict: bool,
    notes: Notes,
) -> tuple[Rows, list[str]]:
    """Return the row numbers, dialogue by dialogue, and the columns that ordered them.

    Parameters
    ----------
    dialogues, speakers
        Each row's, numbered by first appearance.
    names
        The columns to sort by. Later ones break ties, and then the input's order does.
    chosen
        Whether the user named the column, rather than dialact recognising it.
    strict
        Whether a value that cannot be read is an error, since nothing else can order the rows.
    """
    order = grouped = np.argsort(dialogues, kind="stable")
    used: list[str] = []
    groups = dialogues[order]  # A group's rows are in an order that is still open.
    last_position = matching(names, POSITION_NAMES)[-1:]
    for name in names:
        if not np.any(np.diff(groups) == 0):
            break
        try:
            keys = _Column(table, name, order, groups, speakers[order], chosen).keys(strict, notes)
        except _DoubtError as doubt:
            notes.say(
                f"Kept the rows in the input's order, since {quote(name)} {doubt}; --order-column "
                f"{name} sorts by it",
                table.source,
            )
            break
        steps = np.zeros(1) if keys is None else _steps(keys, groups)
        if keys is not None and steps.any():
            # An export with the newest row first has its ties that way round too.
            backwards = not used and not np.any(steps > 0)
            moves = np.lexsort([np.arange(len(keys)) * (-1 if backwards else 1), keys, groups])
            order, keys = order[moves], keys[moves]
            groups = np.cumsum(np.append(0, (np.diff(groups) != 0) | (np.diff(keys) != 0)))
            used.append(name)
        if [name] == last_position and not chosen:
            apart = (np.diff(groups) == 0) & (np.abs(np.diff(np.argsort(grouped)[order])) > 1)
            if apart.any():
                times = matching(names, TIME_NAMES)
                by_time, used_times = spoken_order(
                    table, dialogues, speakers, times, False, strict, notes
                )
                ranks = groups[np.argsort(order)]
                if used_times and np.all(np.diff(ranks[by_time]) >= 0):
                    return by_time, used_times
                raise _restart(table, used[0], grouped, dialogues[grouped], ranks[grouped])
    if np.any(order != grouped):
        notes.say(f"Put the rows in the order of {' and '.join(map(quote, used))}", table.source)
    return order, used


def _restart(table: Table, name: str, rows: Rows, dialogues: Rows, ranks: Rows) -> InputError:
    """Refuse positions that run 1, 2, 3, 1, 2, 3: sorting would shuffle two dialogues together."""
    row = rows[np.argmax(_steps(ranks, dialogues) < 0)]
    return InputError(
        f"{table.where(row)}: {quote(name)} starts again, as if a new dialogue began. Name the "
        "column that tells dialogues apart with --dialogue-column, or pass --order-column with "
        "this column to sort by it anyway, or with none."
    )


def _steps(keys: Keys | Rows, groups: Rows) -> Keys:
    """Return each key's rise from the one before it in its group, and 0 for the first."""
    return np.append(0, np.diff(keys) * (np.diff(groups) == 0))


def _never_falls(keys: Keys, groups: Rows) -> bool:
    known = ~np.isnan(keys)
    return not np.any(_steps(keys[known], groups[known]) < 0)


def _is_shuffled(steps: Keys) -> bool:
    """Whether keys fall so often that the input's order cannot be the spoken one."""
    falls = np.sum(steps < 0)
    return bool(falls > 1 and 3 * falls >= np.sum(steps != 0))


class _Column:
    """One column's say on the order of some rows within their groups."""

    def __init__(
        self, table: Table, name: str, rows: Rows, groups: Rows, speakers: Rows, chosen: bool
    ) -> None:
        self._table, self._name, self._chosen = table, name, chosen
        self._rows, self._groups, self._speakers = rows, groups, speakers

    def keys(self, strict: bool, notes: Notes) -> Keys | None:
        """Return a number to sort each row by, or None if the column gives no order.

        Unreadable and ambiguous values are an error only where the order depends on them.
        """
        is_time = bool(matching([self._name], TIME_NAMES))
        is_serial = bool(matching([self._name], SERIAL_NAMES)) and not self._chosen
        reading = read_column(self._table.columns[self._name][self._rows], not is_time)
        if reading is None and not self._chosen:
            if not is_serial:
                sentence = f"Did not sort by {quote(self._name)}: it holds no numbers or times"
                notes.say(sentence, self._table.source)
            return None
        for keys in (*reading.meanings, *reading.rare_meanings) if reading else ():
            if _never_falls(keys, self._groups):
                return None if np.isnan(keys).any() else keys
        unknown = np.isnan(reading.meanings[0]) if reading else np.ones(1, bool)
        if is_serial and reading:
            return self._counted(reading.meanings[0])
        if unknown.any() and not (strict or self._chosen):
            return None
        if reading is None or unknown.any():
            problem = "is not a number or time that the row can be sorted by. Correct it"
            raise self._error(int(unknown.argmax()), problem)
        if is_time and not self._chosen:
            for keys in reading.meanings:
                self._check_times(keys, reading)
        self._check_one_meaning(reading.meanings)
        return (
            _past_midnight(reading.meanings[0], self._groups)
            if reading.kind == "clock"
            else reading.meanings[0]
        )

    def _counted(self, keys: Keys) -> Keys | None:
        """Trust ids only if they count the rows of each dialogue one by one."""
        moves = np.lexsort([keys, self._groups])
        rises = np.diff(keys[moves])[np.diff(self._groups) == 0]
        written = (
            cell_text(one).strip() for one in self._table.columns[self._name][self._rows[:20]]
        )
        # Long ids are read as ranks, which count one by one whatever the ids are.
        return keys if np.all(rises == 1) and all(len(one) < 10 for one in written) else None

    def _check_times(self, keys: Keys, reading: Reading) -> None:
        """Raise `_DoubtError` where times that fall may still be in the spoken order."""
        steps = _steps(keys, self._groups)
        falls = steps < 0
        is_offset = keys.max() < EARLIEST_EPOCH and reading.kind != "date"
        if reading.kind == "date":
            noon = _is_twelve_hour(keys) & (steps > -DAY / 2) & (steps < -DAY / 4)
            sunday = keys // DAY % 7 == 3
            clocks_back = sunday & (steps > -HOUR) & (np.abs(keys % DAY - 2 * HOUR) <= HOUR)
            if np.all((noon | clocks_back)[falls]):
                raise _DoubtError("may pass noon on a 12-hour clock, or the end of summer time")
        elif reading.kind == "clock" and not _is_elapsed(keys):
            self._check_clock(keys, steps)
        elif is_offset and reading.kind == "number" and matching([self._name], ["time"]):
            if np.any(steps > 0) or falls.sum() < 3:
                raise _DoubtError("may hold how long each turn took")
        elif is_offset and not _is_shuffled(steps):
            # A transcript may list one speaker and then the other, but neither goes back in time.
            own = np.lexsort([self._speakers, self._groups])
            same = np.diff(self._groups[own] * len(own) + self._speakers[own]) == 0
            before, after = (
                np.minimum(keys[own][:-3], keys[own][1:-2]),
                np.maximum(keys[own][2:-1], keys[own][3:]),
            )
            if np.any(same[:-2] & same[1:-1] & same[2:] & (after < before)):
                raise _DoubtError("starts again, as if another recording began")

    def _check_clock(self, keys: Keys, steps: Keys) -> None:
        """With no date, a time that falls may be that afternoon's or the next day's."""
        unwound = _steps(_past_midnight(keys, self._groups), self._groups)
        slight = unwound.min() > -HOUR
        if not np.any(unwound > 0) and (slight or np.sum(unwound < 0) > 2):
            return  # The newest is first.
        if _is_twelve_hour(keys):
            wraps = np.ptp(keys) > DAY / 4
        else:
            wraps = keys.min() < DAY / 6 and keys.max() > DAY * 5 / 6
        if wraps or not (steps.min() > -HOUR or _is_shuffled(steps)):
            raise _DoubtError("has no dates, and may pass noon or midnight")

    def _check_one_meaning(self, meanings: list[Keys]) -> None:
        first = np.lexsort([meanings[0], self._groups])
        for other in meanings[1:]:
            if np.any(np.lexsort([other, self._groups]) != first):
                values = self._table.columns[self._name][self._rows]
                differs = (meanings[0] != other) & [
                    not cell_text(one).isdecimal() for one in values
                ]
                raise self._error(
                    int(differs.argmax()),
                    "can be read in two ways that order the rows differently. Write dates as "
                    "2024-12-31 and positions as whole numbers",
                )

    def _error(self, at: int, problem: str) -> InputError:
        row = self._rows[at]
        value = quote(cell_text(self._table.columns[self._name][row]))
        return InputError(
            f"{self._table.where(row)}: the {quote(self._name)} value {value} {problem}, or pass "
            "--order-column none."
        )


def _is_twelve_hour(keys: Keys) -> bool:
    hours = keys % DAY // HOUR
    return bool(hours.min() >= 1 and hours.max() <= 12)


def _is_elapsed(keys: Keys) -> bool:
    """Whether clock times count from the start of a recording."""
    return bool(keys.max() >= DAY or (keys.min() < HOUR and keys.max() < DAY / 2))


def _past_midnight(keys: Keys, groups: Rows) -> Keys:
    """Take each step of a clock the shorter way round, if all then go in one direction."""
    period = DAY / 2 if _is_twelve_hour(keys) else DAY
    steps = (_steps(keys, groups) + period / 2) % period - period / 2
    one_way = not (np.any(steps > 0) and np.any(steps < 0))
    return np.cumsum(steps) if one_way and not _is_elapsed(keys) else keys
