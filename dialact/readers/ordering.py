"""The order in which rows were spoken, from columns of positions or times."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from dialact.models.errors import InputError
from dialact.readers.columns import POSITION_NAMES, matching
from dialact.readers.notes import Notes, quote
from dialact.readers.table import Table, stripped
from dialact.readers.times import DAY, readings

Rows = Int[np.ndarray, " row"]
Flags = Bool[np.ndarray, " row"]
Keys = Float[np.ndarray, " row"]


def spoken_order(
    table: Table, dialogues: Rows, names: list[str], chosen: bool, notes: Notes
) -> Rows:
    """Return the row numbers, dialogue by dialogue, sorted by the named columns.

    Parameters
    ----------
    dialogues
        Each row's dialogue, numbered by first appearance.
    names
        The columns to sort by. Later ones break ties, and then the input's order does.
    chosen
        Whether the user named the column, rather than dialact recognising it.
    """
    grouped = np.argsort(dialogues, kind="stable")
    ids = dialogues[grouped]
    keys: dict[str, Keys] = {}
    for name in names:
        if (found := _sort_keys(table, name, grouped, ids, chosen, not keys, notes)) is not None:
            keys[name] = found
            if not pd.DataFrame(np.column_stack([ids, *keys.values()])).duplicated().any():
                break
    if not keys:
        return grouped
    leading = next(iter(keys))
    # An export with the newest row first has its ties that way round too.
    rises, falls = _steps(keys[leading], ids) > 0, _steps(keys[leading], ids) < 0
    backwards = _in_dialogue(falls, ids) & ~_in_dialogue(rises, ids)
    ties = np.where(backwards, -grouped, grouped)
    if not chosen and matching([leading], POSITION_NAMES):
        _check_restarts(table, leading, keys[leading], grouped, ids)
    order = grouped[np.lexsort([ties, *reversed(keys.values()), ids])]
    if np.any(order != grouped):
        notes.say(f"Put the rows in the order of {' and '.join(map(quote, keys))}", table.source)
    return order


def _steps(keys: Keys, ids: Rows) -> Keys:
    """Return each key's rise from the one before it in its dialogue, and 0 for the first."""
    return np.append(0, np.diff(keys) * (np.diff(ids) == 0))


def _in_dialogue(flags: Flags, ids: Rows) -> Flags:
    """Whether any row of each row's dialogue is flagged."""
    return np.asarray(np.bincount(ids, flags)[ids] > 0)


def _check_restarts(table: Table, name: str, keys: Keys, grouped: Rows, ids: Rows) -> None:
    """Refuse positions that run 1, 2, 3, 1, 2, 3: sorting would shuffle two dialogues together."""
    falls = _steps(keys, ids) < 0
    to_first = keys == keys[np.searchsorted(ids, ids)]
    restarts = falls & ~_in_dialogue(falls & ~to_first, ids)
    if restarts.any():
        raise InputError(
            f"{table.where(grouped[restarts.argmax()])}: {quote(name)} starts again, as if a new "
            "dialogue began. Name the column that tells dialogues apart with --dialogue-column, "
            "or pass --order-column with this column to sort by it anyway, or with none."
        )


def _sort_keys(
    table: Table, name: str, grouped: Rows, ids: Rows, chosen: bool, leads: bool, notes: Notes
) -> Keys | None:
    """Return a number for each of the grouped rows, or None if the column gives no order.

    Unreadable and ambiguous values are an error only where the order depends on them.
    """
    codes, values = pd.factorize(stripped(table.columns[name])[grouped])
    meanings: list[Keys] = [
        numbers[codes] for numbers in _best_readings(pd.Series(values, dtype=object))
    ]
    if not meanings and not chosen:
        if any(values):
            notes.say(f"Did not sort by {quote(name)}: it holds no numbers or times", table.source)
        return None
    if leads and any(":" in value for value in values[:5]):
        meanings = [_past_midnight(keys, ids) for keys in meanings]
    for keys in meanings:
        known = ~np.isnan(keys)
        if np.all(_steps(keys[known], ids[known]) >= 0):
            return keys if known.all() else None

    def problem(at: int, text: str) -> InputError:
        value = f"the {quote(name)} value {quote(values[codes[at]])}"
        return InputError(
            f"{table.where(grouped[at])}: {value} {text}, or pass --order-column none."
        )

    if not meanings or np.isnan(meanings[0]).any():
        at = int(np.isnan(meanings[0]).argmax()) if meanings else 0
        raise problem(at, "is not a number or time that the row can be sorted by. Correct it")
    first, last = (np.lexsort([keys, ids]) for keys in (meanings[0], meanings[-1]))
    if np.any(first != last):
        raise problem(
            int((meanings[0] != meanings[-1]).argmax()),
            "can be read in two ways that order the rows differently. Write dates as 2024-12-31 "
            "and numbers as 1234.5",
        )
    return meanings[0]


def _best_readings(values: pd.Series) -> list[Keys]:
    """Return the meanings of the first way of writing that fits the most values, if any fits."""
    best: list[Keys] = []
    most, filled = 0, int((values != "").sum())
    for meanings in readings(values):
        counts = [int(np.isfinite(numbers).sum()) for numbers in meanings]
        if max(counts) > most:
            most = max(counts)
            best = [numbers for numbers, n in zip(meanings, counts, strict=True) if n == most]
        if most == filled:
            break
    return best


def _past_midnight(keys: Keys, ids: Rows) -> Keys:
    """Add a day where clock times that are otherwise in order pass from evening to morning."""
    steps = _steps(keys, ids)
    midnight = (keys < DAY / 4) & (keys - steps > DAY * 3 / 4) & (keys - steps < DAY)
    midnight &= ~_in_dialogue((steps < 0) & ~midnight, ids)
    return np.asarray(keys + DAY * np.cumsum(midnight))
