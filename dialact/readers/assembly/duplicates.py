"""Dialogues that are in more than one file, and that a model would count as independent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from dialact.readers.assembly.sources import Source
from dialact.readers.notes import Notes

OPENING = 10
"""A dialogue that goes on like another for this many utterances may be an earlier export of it."""
TOO_LONG_FOR_CHANCE = 200
"""Characters from which two dialogues with the same words are one."""


class Dialogue(NamedTuple):
    """A dialogue's source and number there, its id, and what was said by whom."""

    source: int
    number: int
    name: str
    texts: tuple[str, ...]
    speakers: tuple[str, ...]

    def begins(self, other: "Dialogue") -> bool:
        """Whether another dialogue has these turns, and perhaps more. Speakers may be unknown."""
        size = len(self.texts)
        known = any(self.speakers) and any(other.speakers)
        return self.texts == other.texts[:size] and not (
            known and self.speakers != other.speakers[:size]
        )


def without_duplicates(sources: Sequence[Source], notes: Notes) -> list[Source]:
    """Keep the first of each dialogue's copies, or the longest.

    Two short dialogues can be equal by chance. So a copy goes only if it also has the same id, or
    is long, or is in a file that is mostly copies.
    """
    if len(sources) == 1:
        return list(sources)
    by_opening = defaultdict(list)
    for number, source in enumerate(sources):
        for dialogue in _dialogues(number, source):
            by_opening[dialogue.texts[:OPENING]].append(dialogue)
    copies: list[dict[int, bool]] = [{} for _ in sources]
    originals: dict[int, int] = {}
    for alike in by_opening.values():
        kept: dict[tuple[tuple[str, ...], ...], Dialogue] = {}
        for one in sorted(alike, key=lambda dialogue: -len(dialogue.texts)):
            # Thousands may open alike, so only the longest are searched for one that goes on.
            same = kept.get((one.texts, one.speakers), one)
            others = (
                other for other in [same, *islice(kept.values(), 50)] if other.source != one.source
            )
            if original := next(filter(one.begins, others), None):
                long = sum(map(len, one.texts)) >= TOO_LONG_FOR_CHANCE
                copies[one.source][one.number] = long or one.name == original.name
                originals[one.source] = original.source
            else:
                kept.setdefault((one.texts, one.speakers), one)
    left = []
    for number, (source, found) in enumerate(zip(sources, copies, strict=True)):
        dropped = np.isin(source.dialogues, list(found))
        if dropped.sum() < max(2, len(source) / 2):
            dropped = np.isin(source.dialogues, [one for one, certain in found.items() if certain])
        if dropped.any():
            notes.left_out("repeated dialogue(s)", len(np.unique(source.dialogues[dropped])))
            notes.say(
                "Read once the dialogues that are in several files; --keep-duplicates keeps all",
                f"{source.table.source} repeats {sources[originals[number]].table.source}",
            )
        left.append(source.select(~dropped))
    return left


def _dialogues(number: int, source: Source) -> Iterator[Dialogue]:
    starts = np.flatnonzero(np.diff(source.dialogues[source.order])) + 1
    names = np.array([name.casefold() for name in source.speaker_names], object)
    for rows in np.split(source.order, starts):
        texts = tuple(" ".join(text.split()) for text in source.texts[rows])
        own = int(source.dialogues[rows[0]])
        yield Dialogue(
            number, own, source.dialogue_names[own], texts, tuple(names[source.speakers[rows]])
        )
