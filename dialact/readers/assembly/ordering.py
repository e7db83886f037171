"""The order in which rows were spoken: the input's own, unless a column leaves no doubt."""

import numpy as np

from dialact.models.errors import InputError
from dialact.readers.assembly import clocks
from dialact.readers.assembly.clocks import EARLIEST_EPOCH, Keys, steps_of
from dialact.readers.assembly.times import read_column
from dialact.readers.columns import POSITION_NAMES, SERIAL_NAMES, TIME_NAMES, matching
from dialact.readers.notes import Notes, quote
from dialact.readers.table import Rows, Table, cell_text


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
        steps = np.zeros(1) if keys is None else steps_of(keys, groups)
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


def listed_order(table: Table, dialogues: Rows, notes: Notes) -> Rows:
    """Return the order of lists of messages: their own, unless all their times run backwards."""
    order = np.argsort(dialogues, kind="stable")
    for name in matching(table.columns, TIME_NAMES)[:1] if table.has_header else ():
        reading = read_column(table.columns[name][order], is_position=False)
        if reading is None or not all(
            np.all((steps := steps_of(keys, dialogues[order])) <= 0) and np.any(steps < 0)
            for keys in reading.meanings
        ):
            break
        if reading.kind == "date" or reading.meanings[0].min() >= EARLIEST_EPOCH:
            notes.say(
                f"Reversed the messages, whose {quote(name)} has the newest first", table.source
            )
            return np.lexsort([-np.arange(len(order)), dialogues])
    return order


def _restart(table: Table, name: str, rows: Rows, dialogues: Rows, ranks: Rows) -> InputError:
    """Refuse positions that run 1, 2, 3, 1, 2, 3: sorting would shuffle two dialogues together."""
    row = rows[np.argmax(steps_of(ranks, dialogues) < 0)]
    return InputError(
        f"{table.where(row)}: {quote(name)} starts again, as if a new dialogue began. Name the "
        "column that tells dialogues apart with --dialogue-column, or pass --order-column with "
        "this column to sort by it anyway, or with none."
    )


def _never_falls(keys: Keys, groups: Rows) -> bool:
    known = ~np.isnan(keys)
    return not np.any(steps_of(keys[known], groups[known]) < 0)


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
                if doubt := self._doubt(keys, reading.kind):
                    raise _DoubtError(doubt)
        self._check_one_meaning(reading.meanings)
        return (
            clocks.past_midnight(reading.meanings[0], self._groups)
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

    def _doubt(self, keys: Keys, kind: str) -> str | None:
        """Say why times that fall may still be in the spoken order, if they may."""
        if kind == "date":
            return clocks.doubt_in_dates(keys, self._groups)
        if kind == "clock" and not clocks.is_elapsed(keys):
            return clocks.doubt_in_clock(keys, self._groups)
        if keys.max() >= EARLIEST_EPOCH:
            return None
        if kind == "number" and matching([self._name], ["time"]):
            return clocks.doubt_in_durations(keys, self._groups)
        return clocks.doubt_in_offsets(keys, self._groups, self._speakers)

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
