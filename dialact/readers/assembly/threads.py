"""Tables in which each row names the row that it replies to."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dialact.models.errors import InputError
from dialact.readers.columns import matching, simplify
from dialact.readers.notes import quote
from dialact.readers.table import Column, Rows, Table, coded, objects

ID_NAMES = ("id", "message_id", "tweet_id", "status_id", "comment_id", "post_id", "utterance_id")
NO_PARENT = frozenset({"", "-", "-1", "0", "none", "null", "nan", "na", "n/a", "root"})
DECORATION = re.compile(r"^t\d_|(?<=\d)\.0$")
"""Reddit puts a type before a parent's id, and pandas writes ids as floats if any is missing."""


@dataclass(frozen=True, eq=False)
class Replies:
    """Each row's id, the id that it replies to or ``""``, and the row that has that id or -1."""

    ids: Column
    targets: Column
    parents: Rows

    @classmethod
    def of(cls, table: Table, column: str, dialogues: Rows | None) -> "Replies | None":
        """Link the rows by whichever column of ids the replies name most, if they name any.

        Where the dialogues are known, an id need only be unique within its own.
        """
        targets = _ids(table.columns[column])
        others = [name for name in table.columns if name != column]
        names = matching(others, ID_NAMES) or [
            one for one in others if simplify(one).endswith("id")
        ]
        groups = np.zeros(len(table), int) if dialogues is None else dialogues
        best = None
        for name in names:
            ids = _ids(table.columns[name])
            codes, distinct = pd.factorize(np.concatenate([ids, targets]))
            own, wanted = np.split(np.tile(groups, 2) * len(distinct) + codes, 2)
            keys, first_rows = np.unique(own, return_index=True)
            at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            found = (keys[at] == wanted) & (targets != "") & (ids != targets)
            unique = len(keys) > 0.9 * len(ids)  # Unlike the ids of authors.
            if unique and found.sum() > (0 if best is None else np.sum(best.parents >= 0)):
                lost = ~found & np.array([one.lower() in NO_PARENT for one in targets])
                best = cls(ids, np.where(lost, "", targets), np.where(found, first_rows[at], -1))
        return best

    def threads(self) -> Column:
        """Name each row's thread by its first message's id, even if that message is missing."""
        roots = np.where(self.parents < 0, np.arange(len(self.parents)), self.parents)
        lowest = np.minimum(roots, np.arange(len(roots)))
        for _ in range(len(roots).bit_length()):  # Each pass doubles the distance climbed.
            lowest, roots = np.minimum(lowest, lowest[roots]), roots[roots]
        roots = lowest[roots]  # Replies may run in a loop, whose first row then stands for it.
        orphan = (self.parents < 0) & (self.targets != "")
        names = np.where(orphan, self.targets, self.ids)
        return objects([names[root] or f"row {root + 1}" for root in roots.tolist()])

    def after_parents(self, order: Rows) -> Rows:
        """Change an order as little as puts each reply after the row that it answers."""
        ranks = np.argsort(order)
        if np.all((self.parents < 0) | (ranks[self.parents] < ranks)):
            return order
        parents = self.parents.tolist()
        placed: dict[int, None] = {-1: None}
        for row in order.tolist():
            chain: dict[int, None] = {}
            while row not in placed and row not in chain:
                chain[row] = None
                row = parents[row]
            placed.update(dict.fromkeys(reversed(chain)))
        return np.array(list(placed)[1:])


def _ids(values: Column) -> Column:
    codes, names = coded(values)
    return np.asarray(objects([DECORATION.sub("", name) for name in names])[codes])


def unlinked(table: Table, column: str) -> InputError:
    """Return the error for a column of replies that names no row."""
    return InputError(
        f"{table.source}: no value under {quote(column)} is the id of a row. Call the column of "
        "ids 'id', and check that a spreadsheet has not rounded them. Or name the dialogues with "
        "--dialogue-column, or pass --reply-column none."
    )


def names_a_row(values: Column) -> bool:
    """Whether a column of replies holds anything but marks for no parent."""
    return any(name.lower() not in NO_PARENT for name in coded(values)[1])
