"""Joining the utterances of every source into one corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.columns import simplify_case, unused_name
from dialact.readers.notes import Notes, abridge, quote
from dialact.readers.options import ReadOptions
from dialact.readers.parts import Part, make_part
from dialact.readers.sentences import split_turns
from dialact.readers.table import Column, Table, check_size, stack, text_column

MISSING_LABELS = frozenset({"NA", "N/A", "#N/A", "NULL", "NaN", "nan"})
"""What other programs write for a gap. Some tag sets have these as acts."""


def assemble(tables: Iterable[tuple[str, Table]], options: ReadOptions, notes: Notes) -> Corpus:
    """Join tables, each with a short name for its dialogues, into a corpus."""
    parts, sources, num_rows = [], [], 0
    for name, table in tables:
        sources.append(table.source)
        num_rows += len(table)
        check_size(table.source, num_rows)
        if len(table) and (part := make_part(name, table, options, notes)):
            parts.append(part)
        else:
            notes.say("Found no utterances in part of the input", table.source)
    whole = sources[0] if len(sources) == 1 else "The input"
    if not parts:
        raise InputError(" ".join([f"{whole} has no utterances.", *notes.omissions()]))
    _keep_dialogues_apart(parts, notes)
    label_column = next((part.label_column for part in parts if part.label_column), None)
    for part in parts:
        if label_column and part.label_column:
            part.columns[label_column] = part.columns[part.label_column]
    columns = parts[0].columns if len(parts) == 1 else stack([part.columns for part in parts])
    offsets = np.cumsum([0, *(len(part.order) for part in parts[:-1])])
    order = np.concatenate([part.order + at for part, at in zip(parts, offsets, strict=True)])
    if not any(map(str.strip, columns["text"])):
        raise InputError(f"{whole} has no text in any row. Is --text-column the right column?")
    columns["speaker"] = _unify_spellings(columns["speaker"], notes)
    if options.split_sentences:
        columns, order = split_turns(columns, order, notes)
    if label_column and not any(columns[label_column]):
        notes.say(f"The label column {quote(label_column)} is empty, so nothing is scored")
        label_column = None
    if label_column and (gaps := sorted(MISSING_LABELS.intersection(columns[label_column]))):
        notes.say(f"Took {quote(gaps[0])} for a label; only an empty cell is a missing one")
    # Object columns behave the same under every pandas, with pyarrow or without.
    frame = pd.DataFrame(
        {
            name: pd.Series(values, dtype=values.dtype, copy=False)
            for name, values in columns.items()
        },
        copy=False,
    )
    return Corpus(
        frame,
        order,
        label_column,
        notes.sentences(),
        None,
        options.split_sentences,
        options.join_fragments,
    )


def _unify_spellings(speakers: Column, notes: Notes) -> Column:
    """Spell ``ANN`` and ``Ann`` as the commoner of the two, so that they are one speaker."""
    uses = Counter(speakers)
    usual: dict[str, str] = {}
    spellings = {
        name: usual.setdefault(simplify_case(name), name) for name, _ in uses.most_common()
    }
    if len(usual) == len(uses):
        return speakers
    changes = [f"{quote(old)} as {quote(new)}" for old, new in spellings.items() if old != new]
    notes.say(f"Read the speaker {abridge(changes, 3)}")
    return text_column([spellings[name] for name in speakers])


def _keep_dialogues_apart(parts: Sequence[Part], notes: Notes) -> None:
    """Put the source's name before every id, if two sources share one."""
    if len(parts) == 1:
        return
    ids = [set(part.columns["dialogue"]) for part in parts]
    if len(set().union(*ids)) == sum(map(len, ids)):
        return
    notes.say("Dialogue ids repeat between files or sheets, so each has its source's name in front")
    taken: set[str] = set()
    for part, own in zip(parts, ids, strict=True):
        names = {}
        for one in sorted(own):
            prefixed = one if f"{one}/".startswith(f"{part.name}/") else f"{part.name}/{one}"
            names[one] = unused_name(prefixed, taken)
            taken.add(names[one])
        part.columns["dialogue"] = text_column([names[one] for one in part.columns["dialogue"]])
