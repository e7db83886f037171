"""A corpus: utterances as the user gave them, and the order in which they were spoken."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int, Shaped


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Utterances grouped into dialogues. Get one from `dialact.read`.

    There are two orders. *Input order* is that of the user's rows, and of every result.
    *Dialogue order* takes each dialogue whole, from its first utterance to its last, and is that
    of every array that a model sees.

    Attributes
    ----------
    table
        One row for each utterance, in input order. The columns are ``dialogue``, ``speaker`` and
        ``text``, as strings that are never missing (an unknown speaker is ``""``), and then the
        input's other columns, with their own types. The rows are numbered from 0.
    order
        The row numbers in dialogue order.
    label_column
        The column of reference labels, which are for scoring only. ``""`` is a missing label.
    notes
        Plain sentences on what the reader left out or assumed.
    originals
        Where the input was a DataFrame, its index, and the columns that `table` has in another
        form, such as numeric dialogue ids. See `as_given`.
    split_sentences, join_fragments
        How the utterances were cut, as the options of `dialact.read` with these names.
    """

    table: pd.DataFrame
    order: Int[np.ndarray, " utterance"]
    label_column: str | None = None
    notes: tuple[str, ...] = ()
    originals: pd.DataFrame | None = None
    split_sentences: bool = False
    join_fragments: bool = False

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        labels = f", labels in {self.label_column!r}" if self.label_column else ""
        counts = {"utterance": len(self), "dialogue": self.num_dialogues}
        sizes = " in ".join(
            f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items()
        )
        return "\n".join([f"<Corpus: {sizes}{labels}>", *self.notes])

    @cached_property
    def starts(self) -> Bool[np.ndarray, " utterance"]:
        """Whether each utterance, in dialogue order, opens a dialogue."""
        dialogues = self.in_dialogue_order(self.table["dialogue"])
        return np.append(True, dialogues[1:] != dialogues[:-1])

    @property
    def num_dialogues(self) -> int:
        """The number of dialogues."""
        return int(self.starts.sum())

    @property
    def reference(self) -> Int[np.ndarray, " utterance"] | None:
        """Each row's index into `reference_names`, or -1 where it has no label; in input order."""
        return None if self.label_column is None else self._labels[0]

    @property
    def reference_names(self) -> tuple[str, ...]:
        """The distinct labels, sorted."""
        return () if self.label_column is None else self._labels[1]

    @cached_property
    def _labels(self) -> tuple[Int[np.ndarray, " utterance"], tuple[str, ...]]:
        return label_codes(self.table[self.label_column])

    def as_given(self) -> pd.DataFrame:
        """Return a copy of `table`, with the index and types of the DataFrame that was read."""
        table = self.table.copy()
        if self.originals is None:
            return table
        table["text"] = table["text"].astype(str)
        for name, values in self.originals.items():
            table[name] = values.array
        # pandas cannot use a name that is both a column's and the index's.
        index, main = self.originals.index, table.columns[:3]
        table = table.drop(columns=[name for name in index.names if name in table.columns[3:]])
        return table.set_axis(
            index.set_names([None if one in main else one for one in index.names])
        )

    def in_dialogue_order(
        self, values: Shaped[np.ndarray, "utterance ..."] | pd.Series
    ) -> Shaped[np.ndarray, "utterance ..."]:
        """Rearrange one value for each row from input order to dialogue order."""
        return np.take(np.asarray(values), self.order, axis=0)

    def in_input_order(
        self, values: Shaped[np.ndarray, "utterance ..."]
    ) -> Shaped[np.ndarray, "utterance ..."]:
        """Rearrange one value for each utterance from dialogue order to input order."""
        values = np.asarray(values)
        rows = np.empty_like(values)
        rows[self.order] = values
        return rows


def label_codes(labels: pd.Series) -> tuple[Int[np.ndarray, " utterance"], tuple[str, ...]]:
    """Return a code for each label, -1 where it is empty, and the sorted names of the codes."""
    codes, names = pd.factorize(labels.where(labels != ""), sort=True)
    return codes.astype(np.int32), tuple(names)


def is_one_label_a_dialogue(
    labels: Int[np.ndarray, " utterance"], dialogues: Int[np.ndarray, " utterance"], name: str
) -> bool:
    """Tell whether a column labels whole dialogues, as a topic or a rating does, and not acts.

    The codes are -1 where a label is missing. One dialogue is evidence enough only against a column
    whose name does not say that it holds acts.
    """
    labels, dialogues = labels[labels >= 0], dialogues[labels >= 0]
    sizes = np.bincount(dialogues)
    own = np.zeros(len(sizes), labels.dtype)
    own[dialogues] = labels
    enough = 1 if name.casefold() in ("label", "gold") else 2
    return bool(np.sum(sizes > 1) >= enough and np.all(own[dialogues] == labels))
