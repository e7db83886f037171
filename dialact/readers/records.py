"""Records from JSON, Parquet or Python: flat rows, or dialogues that hold lists of messages."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from dialact.models.errors import InputError
from dialact.readers.columns import DIALOGUE_NAMES, matching, unused_name
from dialact.readers.machinery import ASSISTANTS, PROMPTS, machinery_kind, spoken_text
from dialact.readers.notes import Notes, quote
from dialact.readers.options import NO_COLUMN, ReadOptions
from dialact.readers.table import Table, cell_text

MESSAGE_LISTS = (
    *("messages", "conversations", "conversation", "turns", "utterances", "dialogue", "dialog"),
    *("chat", "log", "contents", "segments", "transcript"),
)
CALL_KEYS = ("tool_calls", "function_call", "refusal", "reasoning_content")
SETUP_KEYS = ("system", "tools", "functions")

Record = tuple[int, Any]
"""A value, and the number of the line or record that holds it."""


def is_list(value: Any) -> bool:
    """Whether a value is a list, as JSON, Python or a DataFrame's cell holds one."""
    return isinstance(value, list | tuple | np.ndarray)


def messages_key(record: Any) -> str | None:
    """Return the key of a record's list of messages, if it is a dialogue."""
    if not isinstance(record, Mapping):
        return None
    return next((key for key in _list_keys(tuple(record)) if is_list(record[key])), None)


@lru_cache(maxsize=256)
def _list_keys(keys: tuple[Any, ...]) -> list[str]:
    return matching([key for key in keys if isinstance(key, str)], MESSAGE_LISTS)


def holds_dialogue(record: Any) -> bool:
    """Whether a record is a whole dialogue rather than a row."""
    return is_list(record) or messages_key(record) is not None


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
        if not isinstance(record, Mapping) or messages_key(record):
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
        key = messages_key(record)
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
    if is_list(message) and len(message) in (2, 3):
        return dict(zip(("speaker", "text", "act"), message, strict=False))
    raise InputError(
        f"{where} has the utterance {quote(message)}. Give each as a string, a (speaker, text) "
        "pair, or a mapping with a text."
    )
