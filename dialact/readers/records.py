"""Records from JSON, Parquet or Python: flat rows, or dialogues that hold lists of messages."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from dialact.models.errors import InputError
from dialact.readers.columns import DIALOGUE_NAMES, find_column, matching, unused_name
from dialact.readers.machinery import ASSISTANTS, PROMPTS, machinery_kind, spoken_text
from dialact.readers.notes import Notes, quote
from dialact.readers.options import NO_COLUMN, ReadOptions
from dialact.readers.table import Table, cell_text

MESSAGE_LISTS = (
    *("messages", "conversations", "conversation", "turns", "utterances", "dialogue", "dialog"),
    *("chat", "log", "contents", "segments", "transcript"),
)
WRAPPERS = ("data", "rows", "records", "items", "results", "dialogues", "dialogs", *MESSAGE_LISTS)
CALL_KEYS = ("tool_calls", "function_call", "refusal", "reasoning_content")
SETUP_KEYS = ("system", "tools", "functions")
SURROGATES = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)

Record = tuple[int, Any]
"""A value, and the number of the line or record that holds it."""


def read_json(source: str, text: str, options: ReadOptions, notes: Notes) -> Table:
    """Read a JSON document or JSON Lines."""
    values = json_values(source, text)
    first, second = next(values, None), next(values, None)
    if first is None or second is not None:
        head = [record for record in (first, second) if record]
        return read_records(source, chain(head, values), "line", options, notes)
    return read_records(source, enumerate(_unwrap(first[1], options), 1), "record", options, notes)


def json_values(source: str, text: str) -> Iterator[Record]:
    """Yield the JSON values in a text, one after another, with the line on which each starts."""
    # A log that cut an emoji in two holds half of it, which no output file could encode.
    text = SURROGATES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    decode, skip = json.JSONDecoder().raw_decode, re.compile(r"[^\s\ufeff]").search
    line, counted, end = 1, 0, 0
    while start := skip(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decode(text, counted)
        except json.JSONDecodeError as error:
            # In JSON Lines, a line that was cut short shows only at the start of the next.
            began = f", in the value from line {line:,}" if 1 < line != error.lineno else ""
            raise InputError(
                f"{source}, line {error.lineno:,} is not valid JSON: "
                f"{error.msg.removesuffix(' at')} at column {error.colno:,}{began}."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"{source}, line {line:,} has too deep or too long a value.") from None
        yield line, value


def _unwrap(document: Any, options: ReadOptions) -> Sequence[Any]:
    """Return the records of a JSON document, whichever of the usual shapes it has."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, row, strict=False)) if _is_list(row) else row
            for row in document["data"]
        ]
    for key in matching(document, WRAPPERS):
        inside = document[key]
        if _is_list(inside) and inside and not _is_one_dialogue(key, inside[0]):
            return list(inside)
    values = list(document.values())
    if find_column(document, "text") or options.column("text") in document:
        if all(isinstance(column, dict) for column in values):  # As pandas writes by default.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if (
            all(map(_is_list, values))
            and len(set(map(len, values))) == 1
            and not _holds_objects(values)
        ):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    elif not _messages_key(document) and all(isinstance(one, list | dict) for one in values):
        return [
            {"id": key, **({"messages": one} if isinstance(one, list) else one)}
            for key, one in document.items()
        ]
    return [document]


def _is_one_dialogue(key: str, first: Any) -> bool:
    """Whether the list under this key holds messages, rather than rows or whole dialogues."""
    if not matching([key], MESSAGE_LISTS):
        return False
    if isinstance(first, dict):
        return not (_messages_key(first) or matching(first, DIALOGUE_NAMES))
    return not (_is_list(first) and any(isinstance(message, dict | list) for message in first))


def _holds_objects(columns: list[Any]) -> bool:
    return any(isinstance(column[0], dict) for column in columns if column)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _messages_key(record: Any) -> str | None:
    """Return the key of a record's list of messages, if it is a dialogue."""
    if not isinstance(record, Mapping):
        return None
    return next((key for key in _list_keys(tuple(record)) if _is_list(record[key])), None)


@lru_cache(maxsize=256)
def _list_keys(keys: tuple[Any, ...]) -> list[str]:
    return matching([key for key in keys if isinstance(key, str)], MESSAGE_LISTS)


def holds_dialogue(record: Any) -> bool:
    """Whether a record is a whole dialogue rather than a row."""
    return _is_list(record) or _messages_key(record) is not None


def read_records(
    source: str, records: Iterable[Record], unit: str, options: ReadOptions, notes: Notes
) -> Table:
    """Read numbered records, which are rows or dialogues as the first one is."""
    records = iter(records)
    head = [record for record in [next(records, None)] if record]
    records = chain(head, records)
    if head and holds_dialogue(head[0][1]):
        return Table.from_records(
            source, _dialogue_rows(source, records, unit, options, notes), unit
        )
    return Table.from_records(
        source, _flat_rows(source, records, unit, notes), unit, in_order=False
    )


def _flat_rows(
    source: str, records: Iterable[Record], unit: str, notes: Notes
) -> Iterator[tuple[int, dict[str, Any]]]:
    for place, record in records:
        if not isinstance(record, Mapping) or _messages_key(record):
            raise InputError(
                f"{source}, {unit} {place:,} is {quote(cell_text(record))}, not a row such as "
                '{"dialogue": 1, "speaker": "A", "text": "Hello"}.'
            )
        row = dict(record)
        if "role" in row and "content" in row:
            row["content"] = spoken_text(row, row["content"], notes)
            if row["content"] is None:
                continue
        if row:
            yield place, row
        else:
            notes.left_out("empty row(s)")


def _dialogue_rows(
    source: str, records: Iterable[Record], unit: str, options: ReadOptions, notes: Notes
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield a row for each message. Every record is a dialogue of its own, whatever its id."""
    seen: set[str] = set()
    for number, (place, record) in enumerate(records, 1):
        where = f"{source}, {unit} {place:,}"
        if not holds_dialogue(record):
            raise InputError(f"{where} has no list of messages, as the records before it have.")
        key = _messages_key(record)
        fields = {} if key is None else {str(k): v for k, v in record.items() if k != key}
        notes.left_out("system prompt(s)", bool(fields.get("system")))
        chosen = options.column("dialogue")
        id_keys = matching(fields, [chosen] if chosen else [*DIALOGUE_NAMES[:-2], "id"])
        name = (cell_text(fields.pop(id_keys[0])).strip() if id_keys else "") or str(number)
        if name in seen:
            notes.count("Numbered # dialogue(s) whose id an earlier one in the file has.")
            name = unused_name(f"{name}_{number}", seen)
        seen.add(name)
        # The prefix keeps a dialogue's "label" from being taken for that of its utterances.
        shared = {
            f"record_{field}": value
            for field, value in fields.items()
            if field not in SETUP_KEYS and isinstance(value, str | int | float)
        }
        shared[chosen if id_keys and chosen and chosen != NO_COLUMN else "dialogue"] = name
        rows = list(_message_rows(where, record if key is None else record[key], options, notes))
        notes.left_out("dialogue(s) with no speech", not rows)
        for row in rows:
            yield place, row | shared


def _message_rows(
    where: str, messages: Iterable[Any], options: ReadOptions, notes: Notes
) -> Iterator[dict[str, Any]]:
    rows = [_as_row(where, message) for message in messages]
    roles = [str(row.get("role", row.get("from", ""))).strip().casefold() for row in rows]
    # With no assistant, a "system" that answers is the other party, as in most corpora.
    replies = [role for role in roles[1:] if role in PROMPTS]
    system_speaks = bool(replies) and not set(roles) & set(ASSISTANTS) and roles[0] != roles[1]
    for row, role in zip(rows, roles, strict=True):
        if (kind := machinery_kind(role)) and not (system_speaks and role in PROMPTS):
            notes.left_out(kind)
            continue
        if role:
            key = next((key for key in ("content", "value", "parts") if key in row), "text")
            if key in row or any(row.get(call) for call in CALL_KEYS):
                text = spoken_text(row, row.pop(key, None), notes)
                if text is None:
                    continue
                row[key if options.text_column else "text"] = text
            if options.speaker_column is None and "speaker" not in row:
                row["speaker"] = row.pop("role" if "role" in row else "from")
        yield {key: value for key, value in row.items() if key not in CALL_KEYS}


def _as_row(where: str, message: Any) -> dict[str, Any]:
    if isinstance(message, str):
        return {"text": message}
    if isinstance(message, Mapping):
        return dict(message)
    if _is_list(message) and len(message) in (2, 3):
        return dict(zip(("speaker", "text", "act"), message, strict=False))
    raise InputError(
        f"{where} has the utterance {quote(message)}. Give each as a string, a (speaker, text) "
        "pair, or a mapping with a text."
    )
