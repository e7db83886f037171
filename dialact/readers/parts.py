"""From one source's table to its utterances: their text, speaker, dialogue, label and order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.models.errors import InputError
from dialact.readers.columns import NAMES, find_column, matching, missing_column, unused_name
from dialact.readers.machinery import speech_rows
from dialact.readers.notes import Notes, quote
from dialact.readers.options import MAX_UTTERANCE_CHARACTERS, ReadOptions
from dialact.readers.ordering import spoken_order
from dialact.readers.table import Column, Table, constant, stripped, text_column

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


def make_part(name: str, table: Table, options: ReadOptions, notes: Notes) -> Part | None:
    """Return a table's utterances, or None if none of its rows is speech."""
    roles = _find_roles(table, options, notes)
    if "speaker" in roles:
        table = speech_rows(table, roles["speaker"], notes)
        if not len(table):
            return None
    texts = text_column(table.columns[roles["text"]])
    _check_texts(table, texts, notes)
    if options.text_column is None:
        _check_one_text_column(table, texts)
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
    if "dialogue" not in roles and options.dialogue_column is None:
        # A bare "id" numbers the rows, unless it repeats.
        for column in matching(table.columns.keys() - roles.values(), ["id"])[:1]:
            ids = [one for one in stripped(table.columns[column]) if one]
            if len(set(ids)) < len(ids):
                roles["dialogue"] = column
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
    notes.count("Kept # utterance(s) with no text.", int((lengths == 0).sum()))


def _check_one_text_column(table: Table, texts: Column) -> None:
    """Refuse records of two kinds in one file, which put their text under different names."""
    for rival in matching(table.columns, NAMES["text"])[1:]:
        elsewhere = text_column(table.columns[rival]) != ""
        if elsewhere.any() and not any(texts[elsewhere]) and any(texts):
            raise InputError(
                f"{table.where(int(elsewhere.argmax()))} has its text under {quote(rival)}, unlike "
                "the other rows. Use one name throughout, or choose one with --text-column."
            )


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
    return np.asarray(ids[written][np.cumsum(written) - 1])
