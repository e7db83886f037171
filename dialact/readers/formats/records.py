"""Records from JSON, Parquet or Python: flat rows, or dialogues that hold lists of messages."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import (
    DIALOGUE_NAMES,
    NAMES,
    SPEAKER_NAMES,
    TEXT_NAMES,
    matching,
    unused_name,
)
from dialact.readers.formats.lists import holds_dialogue, list_key, messages_of
from dialact.readers.notes import Notes, quote
from dialact.readers.options import NO_COLUMN, ReadOptions
from dialact.readers.structure import SAMPLE, unrecognised
from dialact.readers.table import Row, Table, cell_text, is_filled, is_list, is_nested, is_scalar

WRAPPERS = ("data", "rows", "records", "items", "results", "dialogues", "dialogs", "chats", "value")
SETUP_KEYS = ("system", "instructions", "tools", "functions")
LONGEST_FIELD = 1000
"""The most characters in a field of a whole dialogue that is copied to each of its rows."""

Record = tuple[int, Any]
"""A value, and the number of the line or record that holds it."""


def unwrap(source: str, document: Any, options: ReadOptions) -> Sequence[Any]:
    """Return the records of a document: an array, or one of the usual objects around one."""
    if is_list(document):
        return list(document)
    if not isinstance(document, Mapping) or not document:
        return [document]
    if is_list(document.get("columns")) and is_list(document.get("data")):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, row, strict=False)) if is_list(row) else row for row in document["data"]
        ]
    if key := list_key(document, options):
        inside = document[key]
        values = list(document.values())
        if _has_text([key], options) and all(
            is_list(one) and len(one) == len(inside) for one in values
        ):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        return list(inside) if _holds_several_dialogues(inside, options) else [document]
    for key in matching(map(str, document), WRAPPERS):
        if is_list(document[key]):
            return list(document[key])
    return _keyed_records(source, document, options)


def _keyed_records(source: str, document: Mapping[Any, Any], options: ReadOptions) -> Sequence[Any]:
    """Return the records of an object whose keys are columns, or the ids of rows or dialogues."""
    values = list(document.values())
    if _has_text(document, options):
        if not all(isinstance(column, Mapping) for column in values):
            return [document]
        rows = dict.fromkeys(chain.from_iterable(values))  # As pandas writes by default.
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    if all(isinstance(one, Mapping) for one in values):
        if all(holds_dialogue(one, options) or _is_row(one, options) for one in values):
            return [{"id": key, **one} for key, one in document.items()]
    elif all(is_list(one) and not _holds_several_dialogues(one, options) for one in values):
        firsts = [one[0] for one in values if len(one)]
        named = matching(
            map(str, document), (*SPEAKER_NAMES, *(f"{one}s" for one in SPEAKER_NAMES))
        )
        if not named and all(_has_text(one, options) for one in firsts if isinstance(one, Mapping)):
            return [{"id": key, "messages": one} for key, one in document.items()]
    if any(map(is_nested, values)):
        raise unrecognised(source, document)
    return [document]


def _has_text(keys: Iterable[Any], options: ReadOptions) -> bool:
    chosen = options.column("text")
    names = [chosen, chosen.partition(".")[0]] if chosen else [*TEXT_NAMES, "parts"]
    return bool(matching(map(str, keys), names))


def _is_row(record: Mapping[Any, Any], options: ReadOptions) -> bool:
    return _has_text((key for key, value in record.items() if not is_nested(value)), options)


def _holds_several_dialogues(items: Any, options: ReadOptions) -> bool:
    """Whether a list holds whole dialogues or rows with dialogue ids, rather than messages."""
    first: Any = items[0] if is_list(items) and len(items) else None
    if isinstance(first, Mapping):
        ids = [name] if (name := options.column("dialogue")) else DIALOGUE_NAMES
        found = matching(map(str, first), ids)
        return holds_dialogue(first, options) or any(not is_nested(first[key]) for key in found)
    return is_list(first) and any(map(is_nested, first))


def read_records(
    source: str,
    records: Iterable[Record],
    unit: str,
    options: ReadOptions,
    notes: Notes,
    document: Any,
) -> Table:
    """Read numbered records, which are rows or dialogues as the first one is.

    Parameters
    ----------
    document
        What the records came from, or a sample of it, for an error to describe.
    """
    records = iter(records)
    head = list(islice(records, SAMPLE))
    sample, records = [value for _, value in head], chain(head, records)
    if head and holds_dialogue(sample[0], options):
        _check_not_pairs(source, sample, unit)
        rows = _dialogue_rows(source, records, unit, options, notes)
        table = Table.from_records(source, rows, "lists of messages", unit)
    else:
        flat = _flat_rows(source, records, unit, options, notes)
        table = Table.from_records(source, flat, "rows", unit, in_order=False)
    if len(table) and not _has_text(table.columns, options):
        # Flat rows go on, so that the error can list their columns.
        cells = (cell for values in table.columns.values() for cell in values[:SAMPLE])
        if any(map(is_nested, cells)):
            raise unrecognised(source, document)
    return table


def _check_not_pairs(source: str, sample: list[Any], unit: str) -> None:
    """Refuse ``[["Ann", "Hi"], ["Bob", "Hello"], ...]``, which may be one dialogue or several."""
    if not all(
        is_list(one) and 1 < len(one) == len(sample[0]) and not any(map(is_nested, one))
        for one in sample
    ):
        return
    firsts = {str(one[0]) for one in sample}
    names_recur = len(firsts) < len(sample) and len(firsts) < len({str(one[-1]) for one in sample})
    has_header = bool(matching(map(str, sample[0]), TEXT_NAMES))
    if isinstance(sample[0], tuple) or (unit != "item" and (names_recur or has_header)):
        raise InputError(
            f"{source} holds lists such as {quote(cell_text(list(sample[0])))}, each of which may "
            "be one utterance or one dialogue. For (speaker, text) pairs, put the whole in a list "
            "or pass --query '[@]'; for other rows, --query '[*].{speaker: [1], text: [2]}'; for "
            "dialogues, --query '[*].{messages: @}'."
        )


def _flat_rows(
    source: str, records: Iterable[Record], unit: str, options: ReadOptions, notes: Notes
) -> Iterator[tuple[int, Mapping[str, Any]]]:
    usual_keys = None
    for place, record in records:
        if not isinstance(record, dict | Mapping) or (
            record.keys() != usual_keys and holds_dialogue(record, options)
        ):
            raise InputError(
                f"{source}, {unit} {place:,} is {quote(cell_text(record))}, not a row such as "
                '{"dialogue": 1, "speaker": "A", "text": "Hello"}.'
            )
        if record:
            usual_keys = record.keys()
            yield place, record
        else:
            notes.left_out("empty row(s)")


def _dialogue_rows(
    source: str, records: Iterable[Record], unit: str, options: ReadOptions, notes: Notes
) -> Iterator[tuple[int, Row]]:
    """Yield a row for each message. Every record is a dialogue of its own, whatever its id."""
    seen: set[str] = set()
    chosen = options.column("dialogue")
    for number, (place, record) in enumerate(records, 1):
        messages, fields = messages_of(f"{source}, {unit} {place:,}", record, options)
        notes.left_out("system prompt(s)", is_filled(fields.get("system")))
        notes.left_out("dialogue(s) with no speech", not messages)
        for field, value in fields.items():
            if field not in SETUP_KEYS and is_list(value) and any(map(is_nested, value[:1])):
                notes.say(f"Did not read the list {quote(field)} beside the messages; --query can")
        fields = {name: one for name, one in fields.items() if is_scalar(one)}
        id_key = _id_key(tuple(fields), chosen)
        name = (cell_text(fields.pop(id_key)).strip() if id_key else "") or str(number)
        if name in seen:
            notes.count("Numbered # dialogue(s) whose id an earlier one in the file has.")
            name = unused_name(f"{name}_{number}", seen)
        seen.add(name)
        shared = {chosen if id_key and chosen and chosen != NO_COLUMN else "dialogue": name}
        for field, value in fields.items():
            if len(str(value)) > LONGEST_FIELD and field not in SETUP_KEYS:
                notes.say(f"Did not copy the long field {quote(field)} to each of its utterances")
            elif field not in SETUP_KEYS:
                # The prefix keeps a dialogue's "label" from being taken for that of its utterances.
                shared[f"record_{field}"] = value
        for message in messages:
            yield place, message | shared


@lru_cache(maxsize=256)
def _id_key(keys: tuple[str, ...], chosen: str | None) -> str | None:
    usual = [name for name in NAMES["dialogue"] if not re.fullmatch("file(name)?", name)]
    return next(iter(matching(keys, [chosen] if chosen else [*usual, "id"])), None)
