"""A view of nested records that are in no known format, and a query that would read them."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import DIALOGUE_NAMES, SPEAKER_NAMES, TEXT_NAMES, matching
from dialact.readers.table import is_filled, is_list, is_nested

SAMPLE = 20
"""How many items of each list are looked at."""
MOST_KEYS = 10
LONGEST_OUTLINE = 400


def unrecognised(source: str, document: Any, problem: str = "is in no known format") -> InputError:
    """Return the error that shows a document's structure, and how to read it."""
    found = max(_queries([document], ""), default=None)
    advice = f"such as {found[1]}" if found else "such as 'data[].{speaker: who, text: said}'"
    return InputError(
        f"{source} {problem}. Its structure is {outline(document)}. Pick out its rows, or a list "
        f"of its dialogues, with a JMESPath --query, {advice}."
    )


def outline(value: Any) -> str:
    """Sketch a value's structure on one line, as in ``[{id: number, turns: [text]}]``."""
    sketches = (_sketch(value, depth) for depth in range(6, 0, -1))
    return next((one for one in sketches if len(one) <= LONGEST_OUTLINE), _sketch(value, 0))


def _sketch(value: Any, depth: int) -> str:
    if isinstance(value, Mapping):
        shown = islice(value.items(), MOST_KEYS if depth else 0)
        fields = [f"{_key(key)[:40]}: {_sketch(one, depth - 1)}" for key, one in shown]
        return "{" + ", ".join(fields + ["..."] * (len(value) > len(fields))) + "}"
    if is_list(value):
        return f"[{_sketch(value[0], depth - 1) if depth and len(value) else '...'}]"
    if isinstance(value, bool):
        return "true or false"
    return "text" if isinstance(value, str) else "number" if is_filled(value) else "null"


def _key(key: Any) -> str:
    """Write a key as JMESPath needs it."""
    name = str(key)
    return name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)


def _queries(values: list[Any], path: str, depth: int = 0) -> Iterator[tuple[float, str]]:
    """Yield a score and the flags for each list of possible utterances at or below a path."""
    if depth > 8:
        return
    items = [item for value in values if is_list(value) for item in value[:SAMPLE]]
    if path and len(items) > 1:
        yield from _as_utterances(items, path)
    if records := [item for item in items if isinstance(item, Mapping)][: SAMPLE**2]:
        yield from _queries(records, f"{path}[]", depth + 1)
    mappings = [value for value in values if isinstance(value, Mapping)]
    dot = f"{path}." if path else ""
    inside = [one for mapping in mappings[:1] for one in islice(mapping.values(), SAMPLE)]
    shapes = {_sketch(one, 2) for one in inside}
    if len(inside) > 1 and is_nested(inside[0]) and len(shapes) == 1 and shapes != {"[text]"}:
        yield from _queries(inside, f"{dot}*", depth + 1)  # The keys are ids.
        return
    for key in islice(dict.fromkeys(chain.from_iterable(mappings)), 100):
        if nested := [mapping[key] for mapping in mappings if is_nested(mapping.get(key))]:
            yield from _queries(nested, dot + _key(key), depth + 1)


def _as_utterances(items: list[Any], path: str) -> Iterator[tuple[float, str]]:
    """Score a list by how much of it reads as speech, and by the names of its fields."""
    if (
        isinstance(items[0], Mapping)
        and path[-1] == "*"
        and matching(map(str, items[0]), DIALOGUE_NAMES)
    ):
        path += "[]"  # These are rows with ids of their own, in groups such as train and test.
    query = shlex.quote(path) if "'" in path else f"'{path}'"
    if not isinstance(items[0], Mapping):
        if score := _wordiness(
            [item[-1] if is_list(item) and len(item) else item for item in items]
        ):
            yield score, query
        return
    keys = [key for key in items[0] if isinstance(key, str)]
    for key in keys:
        named = bool(matching([key], TEXT_NAMES))
        score = _wordiness([item.get(key) for item in items if isinstance(item, Mapping)])
        if score:
            weight = (1 + named) * (1 + bool(matching(keys, SPEAKER_NAMES)))
            yield weight * score, query + ("" if named else f" --text-column {shlex.quote(key)}")


def _wordiness(values: Sequence[Any]) -> float:
    """Count the strings of several words, or in a script that has no spaces."""
    return sum(isinstance(one, str) and (" " in one.strip() or not one.isascii()) for one in values)
