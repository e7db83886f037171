"""Joining the utterances of every source into one corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dialact.corpus import Corpus, is_one_label_a_dialogue
from dialact.models.errors import InputError
from dialact.readers.assembly.duplicates import without_duplicates
from dialact.readers.assembly.prompts import without_prompts
from dialact.readers.assembly.sources import Source
from dialact.readers.columns import simplify_case, unused_name
from dialact.readers.notes import Notes, abridge, quote
from dialact.readers.options import ReadOptions
from dialact.readers.table import Column, coded, objects, plain_column, stack

MAIN_COLUMNS = ("dialogue", "speaker", "text")
RESERVED_COLUMNS = (*MAIN_COLUMNS, "cluster", "confidence")
"""The names that results use. Other input columns with these names get ``input_`` in front."""
MISSING_LABELS = frozenset({"NA", "N/A", "#N/A", "NULL", "NaN", "nan"})
"""What other programs write for a gap. Some tag sets have these as acts."""


def speech_of(
    whole: str, sources: Sequence[Source], options: ReadOptions, notes: Notes
) -> list[Source]:
    """Leave out what only the whole input shows not to belong: prompts, and repeated dialogues."""
    kept = list(filter(len, without_prompts(sources, options, notes)))
    if not kept:
        raise InputError(" ".join([f"{whole} has no utterances.", *notes.omissions()]))
    if not any(any(map(str.strip, source.texts)) for source in kept):
        raise InputError(f"{whole} has no text in any row. Is --text-column the right column?")
    return kept if options.keep_duplicates else list(filter(len, without_duplicates(kept, notes)))


def join(
    sources: Sequence[Source], options: ReadOptions, notes: Notes, index: pd.Index | None = None
) -> Corpus:
    """Make one corpus. The index is that of the DataFrame which is the only source, if one is."""
    sources = _with_distinct_ids(sources, notes)
    spellings = _usual_spellings(sources, notes)
    names = [_column_names(source, notes) for source in sources]
    labels = [
        own.get(source.roles.get("label", "")) for source, own in zip(sources, names, strict=True)
    ]
    label = next(filter(None, labels), None)
    blocks = []
    for source, own, own_label in zip(sources, names, labels, strict=True):
        speakers = objects([spellings[name] for name in source.speaker_names])
        block = {
            "dialogue": source.dialogue_names[source.dialogues],
            "speaker": speakers[source.speakers],
            "text": source.texts,
        }
        block |= {new: source.table.columns[old] for old, new in own.items() if new not in block}
        blocks.append(block | ({label: block[own_label]} if label and own_label else {}))
    columns = {
        name: values if name in MAIN_COLUMNS else plain_column(values)
        for name, values in stack(blocks).items()
    }
    offsets = np.cumsum([0, *map(len, sources[:-1])])
    order = np.concatenate([one.order + at for one, at in zip(sources, offsets, strict=True)])
    if label:
        firsts = np.cumsum([0, *(len(one.dialogue_names) for one in sources[:-1])])
        dialogues = [one.dialogues + at for one, at in zip(sources, firsts, strict=True)]
        label = _checked_label(label, columns, np.concatenate(dialogues), options, notes)
    originals = None if index is None else _originals(sources[0], names[0], columns, index)
    return Corpus(
        _frame(columns), order, label, notes.sentences(), originals, False, options.join_fragments
    )


def _frame(columns: dict[str, Column]) -> pd.DataFrame:
    # Object columns behave the same under every pandas, with pyarrow or without.
    series = {name: pd.Series(one, dtype=one.dtype, copy=False) for name, one in columns.items()}
    return pd.DataFrame(series, copy=False)


def _column_names(source: Source, notes: Notes) -> dict[str, str]:
    """Return the name that each of a source's columns has in the corpus."""
    names = {source.roles[role]: role for role in MAIN_COLUMNS if role in source.roles}
    for column in source.table.columns:
        if column not in names and column.casefold() in RESERVED_COLUMNS:
            names[column] = unused_name(f"input_{column}", source.table.columns)
            notes.say(f"The input's column {quote(column)} is now {quote(names[column])}")
    return {column: names.get(column, column) for column in source.table.columns}


def _originals(
    source: Source, names: dict[str, str], columns: dict[str, Column], index: pd.Index
) -> pd.DataFrame:
    """Keep a frame's index, and the columns that the corpus has in another form."""
    changed = {
        new: given
        for old, new in names.items()
        if new != "text" and (given := source.table.columns[old]) is not columns[new]
    }
    frame = _frame({} if source.table.in_order else changed)
    rows = index[source.table.places - 1]
    return frame.set_axis(rows) if len(frame) else pd.DataFrame(index=rows)


def _checked_label(
    name: str, columns: dict[str, Column], dialogues: Column, options: ReadOptions, notes: Notes
) -> str | None:
    """Make a column's labels strings, and return its name if it can be scored against."""
    codes, labels = coded(columns[name])
    if options.label_column is None and is_one_label_a_dialogue(
        np.where((labels != "")[codes], codes, -1), dialogues, name
    ):
        notes.say(
            f"{quote(name)} never changes within a dialogue, so it was not taken for the acts; "
            f"--label-column {name} scores against it"
        )
        return None
    columns[name] = labels[codes]
    if not any(labels):
        notes.say(f"The label column {quote(name)} is empty, so nothing is scored")
        return None
    if gaps := sorted(MISSING_LABELS.intersection(labels)):
        notes.say(f"Took {quote(gaps[0])} for a label; only an empty cell is a missing one")
    return name


def _usual_spellings(sources: Sequence[Source], notes: Notes) -> dict[str, str]:
    """Spell ``ANN`` and ``Ann`` as the commoner of the two, so that they are one speaker."""
    uses: Counter[str] = Counter()
    for source in sources:
        uses.update(
            dict(zip(source.speaker_names, np.bincount(source.speakers).tolist(), strict=True))
        )
    usual: dict[str, str] = {}
    spellings = {
        name: usual.setdefault(simplify_case(name), name) for name, _ in uses.most_common()
    }
    if changes := [f"{quote(old)} as {quote(new)}" for old, new in spellings.items() if old != new]:
        notes.say(f"Read the speaker {abridge(changes, 3)}")
    return spellings


def _with_distinct_ids(sources: Sequence[Source], notes: Notes) -> Sequence[Source]:
    """Put the source's name before every id, if two sources share one."""
    ids = [source.dialogue_names for source in sources]
    if len(ids) == 1 or len(set().union(*ids)) == sum(map(len, ids)):
        return sources
    notes.say("Dialogue ids repeat between files or sheets, so each has its source's name in front")
    taken: set[str] = set()
    renamed = []
    for source in sources:
        names = []
        for one in source.dialogue_names:
            prefixed = one if f"{one}/".startswith(f"{source.name}/") else f"{source.name}/{one}"
            names.append(unused_name(prefixed, taken))
            taken.add(names[-1])
        renamed.append(replace(source, dialogue_names=objects(names)))
    return renamed
