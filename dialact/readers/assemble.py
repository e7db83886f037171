"""From the tables that the formats give to one corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.columns import (
    NAMES,
    find_column,
    matching,
    missing_column,
    simplify_case,
    unused_name,
)
from dialact.readers.machinery import speech_rows
from dialact.readers.notes import Notes, abridge, quote
from dialact.readers.options import MAX_UTTERANCE_CHARACTERS, ReadOptions
from dialact.readers.ordering import spoken_order
from dialact.readers.sentences import split_turns
from dialact.readers.table import Column, Table, check_size, constant, stack, stripped, text_column

MAIN_COLUMNS = ("dialogue", "speaker", "text")
RESERVED_COLUMNS = (*MAIN_COLUMNS, "cluster", "confidence")
"""The names that results use. Other input columns with these names get ``input_`` in front."""


@dataclass(frozen=True, eq=False)
class Part:
    """The utterances of one source: a corpus that still has to be joined with the others."""

    name: str
    columns: dict[str, Column]
    order: Int[np.ndarray, " row"]
    label_column: str | None


def assemble(tables: Iterable[tuple[str, Table]], options: ReadOptions, notes: Notes) -> Corpus:
    """Join tables, each with a short name for its dialogues, into a corpus."""
    parts, sources, num_rows = [], [], 0
    for name, table in tables:
        sources.append(table.source)
        num_rows += len(table)
        check_size(table.source, num_rows)
        if len(table) and (part := _make_part(name, table, options, notes)):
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
    # Object columns behave the same under every pandas, with pyarrow or without.
    frame = pd.DataFrame(
        {
            name: pd.Series(values, dtype=values.dtype, copy=False)
            for name, values in columns.items()
        },
        copy=False,
    )
    return Corpus(frame, order, label_column, notes.sentences())


def _make_part(name: str, table: Table, options: ReadOptions, notes: Notes) -> Part | None:
    roles = _find_roles(table, options, notes)
    if "speaker" in roles:
        table = speech_rows(table, roles["speaker"], notes)
        if not len(table):
            return None
    texts = text_column(table.columns[roles["text"]])
    _check_texts(table, texts, notes)
    columns = {
        "dialogue": _dialogue_ids(name, table, roles.get("dialogue"), notes),
        "speaker": constant("", len(table)),
        "text": texts,
    }
    if "speaker" in roles:
        columns["speaker"] = stripped(table.columns[roles["speaker"]])
    elif options.speaker_column is None:
        notes.say("Found no speakers; name their column with --speaker-column", table.source)

    label_column = None
    moved = {roles.get(role) for role in MAIN_COLUMNS}
    for column, values in table.columns.items():
        new_name = column
        if column.casefold() in RESERVED_COLUMNS:
            new_name = unused_name(f"input_{column}", table.columns)
        if column == roles.get("label"):
            label_column, columns[new_name] = new_name, stripped(values)
        elif column not in moved:
            columns[new_name] = values
        if new_name != column and new_name in columns:
            notes.say(f"The input's column {quote(column)} is now {quote(new_name)}")

    if "order" in roles:
        sort_by = [roles["order"]]
    elif options.order_column is None and not table.in_order:
        sort_by = matching(
            [name for name in table.columns if name not in roles.values()], NAMES["order"]
        )
    else:
        sort_by = []
    dialogues = pd.factorize(columns["dialogue"])[0]
    order = spoken_order(table, dialogues, sort_by, "order" in roles, notes)
    return Part(name, columns, order, label_column)


def _find_roles(table: Table, options: ReadOptions, notes: Notes) -> dict[str, str]:
    """Return the column of each role that has one. An order column is here only if chosen."""
    roles = {
        role: column
        for role in NAMES
        if (chosen := options.column(role))
        and (column := find_column(table.columns, role, chosen, table.source))
    }
    for role in (*MAIN_COLUMNS, "label"):
        free = [name for name in table.columns if name not in roles.values()]
        if options.column(role) is None and (column := find_column(free, role, None, table.source)):
            roles[role] = column
            rivals = matching(free, NAMES[role])[1:]
            if rivals and column.casefold() != role:
                notes.say(
                    f"Took the {role} from {quote(column)}, not {quote(rivals[0])}; "
                    f"--{role}-column changes that"
                )
    if "text" not in roles:
        raise missing_column(table.source, table.columns, "text column", "text")
    return roles


def _check_texts(table: Table, texts: Column, notes: Notes) -> None:
    lengths = np.fromiter(map(len, texts), int, len(texts))
    if lengths.max() > MAX_UTTERANCE_CHARACTERS:
        raise InputError(
            f"{table.where(int(lengths.argmax()))} has {lengths.max():,} characters of text; the "
            f"most in one utterance is {MAX_UTTERANCE_CHARACTERS:,}. Split it into several."
        )
    # Records of two kinds in one file put their text under different names.
    for rival in matching(table.columns, NAMES["text"]) if not lengths.all() else ():
        elsewhere = text_column(table.columns[rival]) != ""
        if elsewhere.any() and not lengths[elsewhere].any() and lengths.any():
            raise InputError(
                f"{table.where(int(elsewhere.argmax()))} has its text under {quote(rival)}, unlike "
                "the other rows. Use one name throughout."
            )
    notes.count("Kept # utterance(s) with no text.", int((lengths == 0).sum()))


def _dialogue_ids(name: str, table: Table, column: str | None, notes: Notes) -> Column:
    """Return each row's dialogue. A source with no such column is one dialogue."""
    ids = constant("", len(table)) if column is None else stripped(table.columns[column])
    written = ids != ""
    if not written.any():
        if not table.in_order:
            notes.say(
                "Found no dialogue ids, so took all the rows for one dialogue; name their column "
                "with --dialogue-column",
                table.source,
            )
        return constant(name, len(table))
    if written.all():
        return ids
    # Merged cells, and tables typed by hand, name a dialogue on its first row only.
    if not written[0] or len(set(ids[written])) < written.sum():
        raise InputError(
            f"{table.where(int(written.argmin()))} has nothing under {quote(column)}, so it "
            "belongs to no dialogue. Fill it in, or remove the row."
        )
    notes.count("Gave # row(s) with no dialogue id the one above.", int((~written).sum()))
    return ids[written][np.cumsum(written) - 1]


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
    for part, own in zip(parts, ids, strict=True):
        if own != {part.name}:
            part.columns["dialogue"] = text_column(f"{part.name}/" + part.columns["dialogue"])
