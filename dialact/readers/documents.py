"""JSON and JSON Lines: their values, and where in a document the records are."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import DIALOGUE_NAMES, find_column, matching
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.records import MESSAGE_LISTS, Record, is_list, messages_key, read_records
from dialact.readers.table import Table

WRAPPERS = ("data", "rows", "records", "items", "results", "dialogues", "dialogs", *MESSAGE_LISTS)
SURROGATES = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)


def read_json(source: str, text: str, options: ReadOptions, notes: Notes) -> Table:
    """Read a JSON document or JSON Lines."""
    values = json_values(source, text)
    first, second = next(values, None), next(values, None)
    if first is None or second is not None:
        head = [record for record in (first, second) if record]
        return read_records(source, chain(head, values), "line", options, notes)
    return read_records(source, enumerate(unwrap(first[1], options), 1), "record", options, notes)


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


def unwrap(document: Any, options: ReadOptions) -> Sequence[Any]:
    """Return the records of a JSON document, whichever of the usual shapes it has."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, row, strict=False)) if is_list(row) else row for row in document["data"]
        ]
    for key in matching(document, WRAPPERS):
        inside = document[key]
        if is_list(inside) and inside and not _is_one_dialogue(key, inside[0]):
            return list(inside)
    values = list(document.values())
    if find_column(document, "text") or options.column("text") in document:
        if all(isinstance(column, dict) for column in values):  # As pandas writes by default.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if (
            all(map(is_list, values))
            and len(set(map(len, values))) == 1
            and not _holds_objects(values)
        ):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    elif not messages_key(document) and all(isinstance(one, list | dict) for one in values):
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
        return not (messages_key(first) or matching(first, DIALOGUE_NAMES))
    return not (is_list(first) and any(isinstance(message, dict | list) for message in first))


def _holds_objects(columns: list[Any]) -> bool:
    return any(isinstance(column[0], dict) for column in columns if column)
