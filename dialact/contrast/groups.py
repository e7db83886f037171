"""Which group each row is in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.contrast.periods import periods_of
from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.pipeline.lesson import chosen_rows, row_index
from dialact.pipeline.summary import counted
from dialact.readers.table import cell_text
from dialact.terminal import plain

MAX_GROUPS, LEFT_OUT, UNNAMED = 40, -1, "group"

By: TypeAlias = str | Mapping[Any, Any] | pd.Series | np.ndarray | Sequence[Any]
"""A column's name, a group for each dialogue by its name, or a group for each row."""

Speakers: TypeAlias = str | Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that are compared.

    Attributes
    ----------
    by
        What they go by, such as ``quality`` or ``month of date``.
    codes
        Each utterance's place in `names`, or `LEFT_OUT`, in dialogue order.
    ordered
        Whether they are periods, from the earliest.
    """

    by: str
    names: tuple[str, ...]
    codes: Int[np.ndarray, " utterance"]
    ordered: bool
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def rows(self) -> Int[np.ndarray, " row"]:
        """The places in dialogue order of the utterances that are in a group."""
        return np.flatnonzero(self.codes != LEFT_OUT)


def groups_of(corpus: Corpus, by: By, among: Any, speakers: Speakers, period: str | None) -> Groups:
    """Put the chosen rows in groups. Names that differ only in case or spacing are one group."""
    rows = chosen_rows(corpus, among)
    if speakers is not None:
        rows = rows[_said_by(corpus, speakers)[rows]]
    if not len(rows):
        raise InputError("No row is left to compare. Choose other rows or speakers.")
    title, column = _column(corpus, by)
    codes, distinct = pd.factorize(column.iloc[rows], use_na_sentinel=False)
    texts = pd.Series([" ".join(cell_text(value).split()) for value in distinct], dtype=object)
    if period is not None and any(texts):
        texts[texts != ""] = periods_of(texts[texts != ""], period, title)

    spellings = pd.Series(np.bincount(codes)).groupby(texts).sum().sort_values(kind="stable")
    usual = {_folded(text): text for text in spellings.index if text}
    names = sorted(usual.values(), key=_natural)
    if isinstance(column.dtype, pd.CategoricalDtype) and period is None:
        order = {_folded(cell_text(name)): at for at, name in enumerate(column.cat.categories)}
        names.sort(key=lambda name: order[_folded(name)])
    _check_number(title, names, period)
    places = {_folded(name): place for place, name in enumerate(names)}
    groups = np.full(len(corpus), LEFT_OUT)
    groups[rows] = np.array([places.get(_folded(text), LEFT_OUT) for text in texts])[codes]

    notes = []
    if len(rows) < len(corpus):
        said = (
            f", those said by {', '.join(_listed(speakers))}" if speakers and among is None else ""
        )
        notes.append(f"Only {len(rows):,} of the {len(corpus):,} utterances were chosen{said}.")
    if empty := spellings.get("", 0):
        notes.append(f"Left out {counted(empty, 'utterance')} with no {title}.")
    if period is not None:
        title = period if title == UNNAMED else f"{period} of {title}"
    return Groups(title, tuple(names), corpus.in_dialogue_order(groups), bool(period), tuple(notes))


def find_name(columns: Iterable[str], name: str) -> str:
    """Return the column of this name in any case, or else the field of a JSON dialogue."""
    columns = list(columns)
    found = [name] if name in columns else []
    for spelling in (name, f"record_{name}"):
        found = found or [column for column in columns if _folded(column) == _folded(spelling)]
    if len(found) != 1:
        listed = ", ".join(repr(column) for column in columns[:20] if column != "text")
        problem = "Several columns are called" if found else "There is no column"
        raise InputError(f"{problem} {name!r}; choose from {listed}.")
    return found[0]


def by_dialogue(corpus: Corpus, groups: Mapping[Any, Any]) -> pd.Series:
    """Give each row the group of its dialogue, with the index of the assignments."""
    exact = {cell_text(name): group for name, group in groups.items()}
    loose = {_folded(name): group for name, group in exact.items()}
    codes, dialogues = pd.factorize(corpus.table["dialogue"])
    # Letter case is ignored only where it tells no two names apart.
    if len(loose) < len(exact) or len(set(map(_folded, dialogues))) < len(dialogues):
        loose = {}
    found = pd.Series(
        [exact.get(name, loose.get(_folded(name))) for name in dialogues], dtype=object
    )
    if found.isna().all():
        raise InputError(f"The groups name none of the dialogues, such as {dialogues[0]!r}.")
    return found.take(codes).set_axis(row_index(corpus)).rename(UNNAMED)


def _column(corpus: Corpus, by: By) -> tuple[str, pd.Series]:
    """Return what the groups go by, and each row's value in input order."""
    if isinstance(by, str):
        return (name := find_name(corpus.table.columns, by)), corpus.table[name]
    if isinstance(by, Mapping):
        return UNNAMED, by_dialogue(corpus, by)
    if isinstance(by, pd.Series) and by.index.is_unique:
        is_by_row = len(by) == len(corpus) and by.index.isin(row_index(corpus)).all()
        # Numbers could be rows too, so they name dialogues only under that name.
        names_dialogues = by.index.name == "dialogue" or by.index.inferred_type == "string"
        if names_dialogues and not is_by_row:
            return str(by.name or UNNAMED), by_dialogue(corpus, by.to_dict())
        index = row_index(corpus)
        if index.is_unique and index.isin(by.index).all():
            by = by.reindex(index)
    if np.ndim(by) != 1 or len(by) != len(corpus):
        raise InputError(
            "Compare by a column's name, by {dialogue: group}, or by one value for each of the "
            f"{len(corpus):,} rows."
        )
    column = pd.Series(by)
    if not any(map(column.index.equals, (row_index(corpus), corpus.table.index))):
        raise InputError("The groups' index is not that of the fit's assignments.")
    return str(column.name or UNNAMED), column


def _said_by(corpus: Corpus, speakers: str | Sequence[str]) -> np.ndarray:
    codes, names = pd.factorize(corpus.table["speaker"])
    known, wanted = [_folded(name) for name in names], _listed(speakers)
    for name in wanted:
        if _folded(name) not in known:
            listed = ", ".join(repr(plain(name, 30)) for name in names[:12] if name) or "none"
            raise InputError(f"There is no speaker {name!r}. The corpus has {listed}.")
    return np.asarray(np.isin(known, [_folded(name) for name in wanted])[codes])


def _check_number(title: str, names: list[str], period: str | None) -> None:
    if len(names) < 2:
        found = f"only {plain(names[0], 40)!r}" if names else "nothing"
        raise InputError(f"A contrast needs two groups, but in these rows {title!r} has {found}.")
    if len(names) > MAX_GROUPS:
        fix = "Choose a longer period" if period else "If they are dates, give a period"
        raise InputError(
            f"{title!r} makes {len(names):,} groups, and at most {MAX_GROUPS} can be compared. "
            f"{fix}; or else join groups, or choose fewer rows."
        )


def _listed(speakers: str | Sequence[str]) -> list[str]:
    return list(map(cell_text, speakers if pd.api.types.is_list_like(speakers) else [speakers]))


def _folded(name: object) -> str:
    return unicodedata.normalize("NFKC", " ".join(str(name).split())).casefold()


def _natural(name: str) -> list[Any]:
    """Sort team 2 before team 10, and numbers by their value."""
    if re.fullmatch(r"-?\d+(\.\d+)?", name):
        return ["", float(name)]
    pieces = re.split(r"(\d+)", _folded(name))
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
