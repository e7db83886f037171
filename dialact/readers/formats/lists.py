"""The ways in which one record holds a whole dialogue: a list of messages, or parallel lists."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import LABEL_NAMES, SPEAKER_NAMES, TEXT_NAMES, matching
from dialact.readers.notes import quote
from dialact.readers.options import NO_COLUMN, ReadOptions
from dialact.readers.structure import outline
from dialact.readers.table import Row, cell_text, check_size, is_filled, is_list, is_nested

MESSAGE_LISTS = (
    *("messages", "conversations", "conversation", "turns", "utterances", "dialogue", "dialog"),
    *("chat", "log", "contents", "segments", "transcript"),
)
EXCHANGES = (("input", "output"), ("prompt", "completion"))
"""What a model was sent and what it answered, in OpenAI's Responses API and in training data."""
ITEM_LISTS = (*chain.from_iterable(EXCHANGES), "items")
"""Lists that hold messages only if these have roles."""
SENTENCE = re.compile(r"(?s).{81,}|.*[?？。\n].*|\S+ \S+ .*[.!]")
"""What no speaker's name looks like."""


def holds_dialogue(record: Any, options: ReadOptions) -> bool:
    """Whether a record is a whole dialogue rather than a row."""
    return is_list(record) or list_key(record, options) is not None


def list_key(record: Any, options: ReadOptions) -> str | None:
    """Return the key of a record's messages, if it is a dialogue."""
    if not isinstance(record, Mapping):
        return None
    lists, texts, speakers = _usual_keys(tuple(record), options.column("text"))
    has_speaker = any(is_filled(record[key]) and not is_list(record[key]) for key in speakers)
    if has_speaker and any(isinstance(record[key], str) for key in texts):
        return None  # A row, perhaps with the turns before it as its context.
    parallel = _text_list(record, options) if texts else None
    for key in lists:
        value = record[key]
        if isinstance(value, Mapping) and _text_list(value, options):
            return key
        if is_list(value) and (not _is_flat(value) or (_is_texts(value) and parallel is None)):
            return key
    for key in ITEM_LISTS:
        first = record[key][0] if is_list(record.get(key)) and len(record[key]) else None
        if isinstance(first, Mapping) and (
            "role" in first or (key == "output" and "type" in first)
        ):
            return key
    # With one speaker beside it, a list of texts is the pieces of one utterance.
    return None if has_speaker else parallel


@lru_cache(maxsize=256)
def _usual_keys(keys: tuple[Any, ...], text: str | None) -> tuple[list[str], list[str], list[str]]:
    """Return the keys that may hold messages, texts, and the speaker of a row."""
    names = [key for key in keys if isinstance(key, str)]
    texts = [text] if text else [*TEXT_NAMES, *(f"{name}s" for name in TEXT_NAMES)]
    speakers = [name for name in SPEAKER_NAMES if name not in ("name", "user_id")]
    return matching(names, MESSAGE_LISTS), matching(names, texts), matching(names, speakers)


def _text_list(record: Mapping[Any, Any], options: ReadOptions) -> str | None:
    """Return the key of a list of texts, as Hugging Face writes a sequence of turns."""
    keys = _usual_keys(tuple(record), options.column("text"))[1]
    return next((key for key in keys if is_list(record[key]) and _is_texts(record[key])), None)


def _is_texts(values: Any) -> bool:
    return all(isinstance(value, str | None) for value in values)


def _is_flat(values: Any) -> bool:
    return not any(map(is_nested, values))


def messages_of(where: str, record: Any, options: ReadOptions) -> tuple[list[Row], Row]:
    """Return a dialogue's messages as rows, and its other fields."""
    if is_list(record):
        return _as_rows(where, record), {}
    key = list_key(record, options)
    if key is None:
        raise InputError(f"{where} has no list of messages, as the records before it have.")
    fields = {str(name): value for name, value in record.items()}
    if exchange := next((pair for pair in EXCHANGES if key in pair), None):
        asked, answered = (fields.pop(name, None) for name in exchange)
        items = [*_as_items(asked, "user"), *_as_items(answered, "assistant")]
        return _as_rows(where, items), fields
    inside = fields.pop(key)
    if isinstance(inside, Mapping):
        key = _text_list(inside, options)
        return _zip_lists(
            where, inside[key], {k: v for k, v in inside.items() if k != key}, options
        ), fields
    if len(inside) and _is_flat(inside):
        return _zip_lists(where, inside, fields, options), fields
    return _as_rows(where, inside), fields


def _as_items(value: Any, role: str) -> Any:
    if is_list(value):
        return value
    return [{"role": role, "content": value}] if is_filled(value) else []


def _zip_lists(where: str, texts: Any, others: Row, options: ReadOptions) -> list[Row]:
    """Make rows of a list of texts, and take out of the other lists those that run beside it."""
    check_size(where, len(texts))
    columns = {options.column("text") or "text": texts}
    for key, values in list(others.items()):
        if not is_list(values):
            continue
        name, role = _singular(key)
        if len(values) == len(texts):
            del others[key]
            columns.setdefault(key if role and options.column(role) == key else name, values)
        elif role and len(values) and options.column(role) != NO_COLUMN:
            raise InputError(
                f"{where} has {len(texts):,} texts but {len(values):,} entries under {quote(key)}. "
                f"Give it one for each text, or pass --{role}-column none."
            )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@lru_cache(maxsize=256)
def _singular(key: str) -> tuple[str, str | None]:
    """Return the name of the column that a list such as ``speakers`` becomes, and its role."""
    for role, names in (("speaker", SPEAKER_NAMES), ("label", LABEL_NAMES)):
        if found := matching([key, key.removesuffix("s")], names):
            return found[0], role
    return key, None


def _as_rows(where: str, messages: Any) -> list[Row]:
    check_size(where, len(messages))
    return [_as_row(where, message) for message in messages]


def _as_row(where: str, message: Any) -> Row:
    if isinstance(message, dict | Mapping):
        return dict(message)
    if isinstance(message, str):
        return {"text": message}
    if not (is_list(message) and len(message) in (2, 3) and _is_flat(message[:2])):
        shown = outline(message) if is_nested(message) else quote(message)
        raise InputError(
            f"{where} has the utterance {shown}. Give each as a string, a (speaker, text) pair, or "
            "a mapping with a text, or reshape them with a JMESPath --query."
        )
    if SENTENCE.fullmatch(cell_text(message[0])):
        raise InputError(
            f"{where} has a pair that begins with {quote(message[0])}, which is no speaker. If "
            "each pair is a question and its answer, flatten them with "
            "--query 'map(&KEY[], @)', where KEY holds the pairs."
        )
    return dict(zip(("speaker", "text", "act"), message, strict=False))
