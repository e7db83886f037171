"""Which of a table's columns holds the text, the dialogue and the speaker.

A usual name settles it. Names that mean other things as often, such as ``id`` and ``user_id``,
count only where the values bear them out.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dialact.models.errors import InputError
from dialact.readers.columns import (
    FILE_NAMES,
    NAMES,
    PERSON_NAMES,
    SURE_SPEAKER_NAMES,
    find_column,
    matching,
    missing_column,
)
from dialact.readers.notes import Notes, quote
from dialact.readers.options import ReadOptions
from dialact.readers.structure import outline
from dialact.readers.table import (
    Rows,
    Table,
    coded,
    is_filled,
    is_list,
    is_nested,
    is_text,
    objects,
)

MOST_ROLES = 10
"""The most distinct values in a column that might hold the speakers' roles."""


def with_nested_columns(table: Table, options: ReadOptions) -> Table:
    """Add the columns that the user named by a path into nested values, such as ``author.name``."""
    added = {}
    for chosen in filter(None, map(options.column, NAMES)):
        head, *keys = chosen.split(".")
        if keys and chosen not in table.columns and head in table.columns:
            values = objects([_inside(cell, keys) for cell in table.columns[head]])
            if any(map(is_filled, values)):
                added[chosen] = values
    return replace(table, columns=table.columns | added)


def _inside(value: Any, keys: Iterable[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


class Roles:
    """Gives each role at most one of a table's columns, and each column at most one role."""

    def __init__(self, table: Table, options: ReadOptions, notes: Notes) -> None:
        self._table, self._options, self._notes = table, options, notes
        self.columns = {
            role: column
            for role in NAMES
            if (chosen := options.column(role))
            and (column := find_column(table.columns, role, chosen, table.source))
        }

    def free(self, names: Iterable[str]) -> list[str]:
        """Return the columns with these names that have values and no role, the surest first."""
        found = matching(self._table.columns, names)
        return [
            name
            for name in found
            if name not in self.columns.values() and any(map(is_filled, self._table.columns[name]))
        ]

    def find_text(self) -> str:
        """Find the text, without which there is no corpus."""
        table = self._table
        found = self.free(NAMES["text"]) or matching(table.columns, NAMES["text"])
        if not self.free(SURE_SPEAKER_NAMES):  # Then "value" is a setting's, not ShareGPT's.
            found = [name for name in found if not matching([name], ["value"])]
        column = self._take("text", found)
        if column is None:
            raise missing_column(table.source, table.columns, "text column", "text")
        return column

    def find_dialogue(self) -> str | None:
        """Find the dialogues' ids under a usual name."""
        found = [
            name
            for name in self.free(NAMES["dialogue"])
            if not is_nested(self._first(name))
            and (not matching([name], FILE_NAMES) or self._names_recordings(name))
        ]
        return self._take("dialogue", found)

    def _names_recordings(self, name: str) -> bool:
        """Whether a column of files groups the rows, unlike attachments or a clip for each row."""
        values = self._table.columns[name]
        return is_filled(values[0]) and len(coded(values)[1]) < len(values)

    def find_repeated_id(self) -> str | None:
        """Take a bare ``id`` for the dialogue, if most rows stand in runs that share one."""
        if self._options.dialogue_column is not None or not (found := self.free(["id"])):
            return None
        codes, ids = coded(self._table.columns[found[0]])
        codes = codes[(ids != "")[codes]]
        shared = np.bincount(codes)[codes] > 1
        if not shared.any():
            return None
        if np.any(np.diff(codes) < 0) or shared.mean() <= 0.5:
            raise InputError(
                f"{self._table.source} has no dialogue column, and its {quote(found[0])} repeats "
                f"({quote(ids[codes[shared.argmax()]])} does) but not in runs as a dialogue's id "
                f"would. Pass --dialogue-column {found[0]} if it is one, or --dialogue-column none."
            )
        self._notes.say(f"Took {quote(found[0])}, which repeats, for the dialogue")
        return self._take("dialogue", found)

    def find_speaker(self, dialogues: Rows) -> str | None:
        """Find the speakers. A person's name or id must change within the dialogues as they do."""
        found = self.free(SURE_SPEAKER_NAMES)
        if found or self._options.speaker_column is not None:
            return self._take("speaker", found + self.free(PERSON_NAMES))
        people = self.free(PERSON_NAMES)
        speaking = [name for name in people if self._takes_turns(name, dialogues)]
        unnamed = self._table.columns.keys() - matching(
            self._table.columns, sum(NAMES.values(), ())
        )
        for name in self._table.columns if people and not speaking else ():
            if name in unnamed and self._takes_turns(name, dialogues, MOST_ROLES):
                raise InputError(
                    f"{self._table.source}: {quote(people[0])} does not change from turn to turn, "
                    f"but {quote(name)} does. Name the speaker's column with --speaker-column, or "
                    "pass --speaker-column none."
                )
        return self._take("speaker", speaking or people)

    def _takes_turns(self, name: str, dialogues: Rows, most: int | None = None) -> bool:
        """Whether a column's values come back within a dialogue, or change at every row."""
        codes, names = coded(self._table.columns[name])
        if most is not None and len(names) > min(most, max(2, len(codes) // 2)):
            return False
        rows = np.argsort(dialogues, kind="stable")
        if most is None:  # A person's id may be missing from the other party's rows.
            rows = rows[(names != "")[codes[rows]]]
        within = np.diff(dialogues[rows]) == 0
        changes = int(np.sum(within & (np.diff(codes[rows]) != 0)))
        pairs = len(pd.unique(dialogues[rows] * len(names) + codes[rows]))
        return changes > 0 and (changes == within.sum() or changes > pairs - np.sum(~within) - 1)

    def find_label(self) -> str | None:
        """Find the reference labels: names, or lists of names, but no deeper structure."""
        found = self.free(NAMES["label"]) or matching(
            self._table.columns.keys() - self.columns.values(), NAMES["label"]
        )
        return self._take("label", [name for name in found if _is_label(self._first(name))])

    def _first(self, name: str) -> Any:
        return next(filter(is_filled, self._table.columns[name]), None)

    def _take(self, role: str, found: list[str]) -> str | None:
        """Give a role to the surest of some columns, unless the user has chosen for it."""
        if self._options.column(role) is None and (
            column := find_column(found, role, None, self._table.source) or next(iter(found), None)
        ):
            self.columns[role] = column
            if len(found) > 1 and column.casefold() != role:
                self._notes.say(
                    f"Took the {role} from {quote(column)}, not {quote(found[1])}; "
                    f"--{role}-column changes that"
                )
        if role in self.columns and role != "label":
            _check_plain(self._table, self.columns[role], role)
        return self.columns.get(role)


def _is_label(value: Any) -> bool:
    return not any(map(is_nested, value if is_list(value) else [value]))


def _check_plain(table: Table, name: str, role: str) -> None:
    """Refuse a column whose values are nested, or are bytes that are not text."""
    values = table.columns[name]
    if values.dtype.kind not in "OS" or is_text(values):
        return
    for row, value in enumerate(values):
        if isinstance(value, bytes) and value.decode(errors="replace").encode() != value:
            raise InputError(
                f"{table.where(row)} has bytes that are not UTF-8 text under {quote(name)}. Decode "
                f"them, or name another column with --{role}-column."
            )
        if is_nested(value):
            keys = [str(key) for key in value] if isinstance(value, Mapping) else []
            likely = matching(keys, ("name", "username", *NAMES[role], "id")) or keys
            fix = f"Pass --{role}-column {name}.{likely[0]} or the like, or r" if keys else "R"
            raise InputError(
                f"{table.where(row)} has the nested value {outline(value)} for its {role}, under "
                f"{quote(name)}. {fix}eshape the records with a JMESPath --query."
            )
