"""What a read understood, to be checked before a fit."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialact import terminal
from dialact.corpus import Corpus
from dialact.readers.assembly.joining import MAIN_COLUMNS
from dialact.readers.assembly.sources import Source
from dialact.readers.notes import abridge
from dialact.readers.reading import understand

MOST_TURNS = 12
LINE_WIDTH = 100


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """A corpus and how it was read. It prints as a summary, with the first dialogue.

    Attributes
    ----------
    formats
        How many files or sheets were recognised as each format.
    columns
        The input's columns that had each role, such as ``"speaker"``.
    """

    corpus: Corpus
    formats: dict[str, int]
    columns: dict[str, list[str]]

    def __repr__(self) -> str:
        facts = [[name, terminal.plain(value, LINE_WIDTH - 12)] for name, value in self._facts()]
        notes = "\n".join(map(terminal.plain, self.corpus.notes))
        return "\n\n".join(filter(None, [terminal.table(facts), notes, self._first_dialogue()]))

    def _facts(self) -> list[tuple[str, str]]:
        corpus, table = self.corpus, self.corpus.table
        lengths = np.diff(np.flatnonzero(corpus.starts), append=len(corpus))
        several = sum(self.formats.values()) > 1
        formats = [name + f" ({count:,})" * several for name, count in self.formats.items()]
        spread = (
            f"{lengths.min():,} to {lengths.max():,} utterances, median {np.median(lengths):,.0f}"
        )
        label = corpus.label_column
        others = [name for name in table if name not in (*MAIN_COLUMNS, label)]
        return [
            ("Read as", ", ".join(formats) or "a corpus"),
            ("Utterances", f"{len(corpus):,}{self._origin('text')}"),
            (
                "Dialogues",
                f"{len(lengths):,}{self._origin('dialogue') or self._origin('reply')}"
                + f": {spread}" * (len(lengths) > 1),
            ),
            ("Speakers", self._commonest("speaker", "speaker") or "unknown"),
            ("Order", self._origin("order").replace(", from", "by", 1) or "as in the input"),
            ("Labels", (label and self._commonest(label, "label")) or "none"),
            ("Also kept", abridge(others, 8) or "no other columns"),
        ]

    def _origin(self, role: str) -> str:
        names = [name for name in self.columns.get(role, ()) if name != role or role == "order"]
        return f", from {abridge(list(map(repr, names)), 3)}" if names else ""

    def _commonest(self, column: str, role: str) -> str:
        counts = self.corpus.table[column].value_counts().drop("", errors="ignore")
        named = [f"{terminal.plain(name, 20)} ({count:,})" for name, count in counts[:3].items()]
        more = ", ..." * (len(counts) > 3)
        return f"{len(counts):,}{self._origin(role)}: {', '.join(named)}{more}" if named else ""

    def _first_dialogue(self) -> str:
        corpus = self.corpus
        length = int(np.append(np.flatnonzero(corpus.starts), len(corpus))[1])
        turns = corpus.table.iloc[corpus.order[: min(length, MOST_TURNS)]]
        names = [name for name in ("speaker", corpus.label_column) if name and any(turns[name])]
        rows = [
            ["", *(terminal.plain(turn[name], 20) for name in names), turn["text"]]
            for _, turn in turns.iterrows()
        ]
        room = (
            LINE_WIDTH
            - 2
            - sum(2 + max(len(row[at + 1]) for row in rows) for at in range(len(names)))
        )
        rows = [[*row[:-1], terminal.plain(row[-1], room)] for row in rows]
        rest = f"\n  ... and {length - len(rows):,} more" * (length > len(rows))
        title = terminal.plain(turns["dialogue"].iloc[0], 60)
        return f"The first dialogue, {title}:\n{terminal.table(rows)}{rest}"


def inspect(*paths: Any, **options: Any) -> Inspection:
    """Read as `dialact.read` does, and show what was understood, with the first dialogue."""
    corpus, sources = understand(*paths, **options)
    return Inspection(corpus, Counter(one.table.format for one in sources), _columns(sources))


def _columns(sources: list[Source]) -> dict[str, list[str]]:
    """Gather the columns of tables. A format with no header has none that a user would know."""
    columns: dict[str, dict[str, None]] = {}
    for source in sources:
        for role, name in source.roles.items() if source.table.has_header else ():
            columns.setdefault(role, {})[name] = None
    return {role: list(names) for role, names in columns.items()}
