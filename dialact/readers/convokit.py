"""ConvoKit corpus folders, read from their JSON alone: the pickles beside it are never opened."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.documents import json_values
from dialact.readers.files import read_text
from dialact.readers.table import Column, Table, text_column

PICKLED = "<##bin{"
"""How a value begins that stands for an object in a pickle."""


def read_convokit(folder: Path, encoding: str) -> Table:
    """Read the utterances, with their plain metadata as further columns.

    Time orders a conversation if every utterance has one. Otherwise replies follow their parents.
    """
    path = max(folder.glob("utterances.json*"))  # The newer .jsonl, if there are both.
    table = Table.from_records(str(path), _rows(path, read_text(path, encoding)))
    if len(table) == 0 or all(table.columns["timestamp"]):
        return replace(table, in_order=False)
    columns = {name: values for name, values in table.columns.items() if name != "timestamp"}
    depths = _reply_depths(columns["id"], columns["reply_to"])
    if depths is None:
        return replace(table, columns=columns)
    return replace(table, columns=columns | {"order": depths}, in_order=False)


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, value in json_values(str(path), text):
        for utterance in value if isinstance(value, list) else [value]:
            if not isinstance(utterance, dict) or "text" not in utterance:
                raise InputError(f"{path}, line {line:,} is not a ConvoKit utterance with a text.")
            # Older corpora say "root" and "user".
            row = {
                "dialogue": utterance.get("conversation_id", utterance.get("root")),
                "speaker": utterance.get("speaker", utterance.get("user")),
                "text": utterance["text"],
                "id": utterance.get("id"),
                "reply_to": utterance.get("reply-to", utterance.get("reply_to")),
                "timestamp": utterance.get("timestamp"),
            }
            meta = utterance.get("meta")
            for name, entry in meta.items() if isinstance(meta, dict) else ():
                if isinstance(entry, str | int | float) and not str(entry).startswith(PICKLED):
                    row[f"meta_{name}" if name in row else name] = entry
            yield line, row


def _reply_depths(ids: Column, parents: Column) -> Column | None:
    """Return how far down its thread each utterance is, or None if no reply precedes its parent."""
    rows = {name: row for row, name in enumerate(ids) if name}
    above = [rows.get(parent, -1) for parent in parents]
    if all(parent < row for row, parent in enumerate(above)):
        return None
    depths = {-1: 0}
    for row in range(len(ids)):
        chain = []
        while row not in depths:
            depths[row] = 0  # Marks it as visited, which ends a loop of replies.
            chain.append(row)
            row = above[row]
        for depth, below in enumerate(reversed(chain), depths[row] + 1):
            depths[below] = depth
    return text_column([depths[row] for row in range(len(ids))])
