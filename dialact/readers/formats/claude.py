"""Claude's ``conversations.json``."""

from collections.abc import Iterator, Mapping
from typing import Any

from dialact.readers.formats.fields import ATTACHMENT, branch
from dialact.readers.notes import Notes
from dialact.readers.table import Row, is_filled, is_list

NAME = "Claude's export"
IN_ORDER = True


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record has a ``uuid`` and ``chat_messages``."""
    return "uuid" in record and is_list(record.get("chat_messages"))


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages. Where edits have made a tree of them, its latest branch is taken."""
    messages = list(record["chat_messages"])
    notes.left_out("dialogue(s) with no speech", not messages)
    if len(messages) > 1 and all(one.get("parent_message_uuid") for one in messages[1:]):
        parents = {one["uuid"]: one.get("parent_message_uuid") for one in messages}
        last = record.get("current_leaf_message_uuid")
        shown = set(branch(parents, last if last in parents else messages[-1]["uuid"]))
        if len(set(parents.values())) < len(parents):  # Only siblings show an edit.
            notes.left_out("edited or retried message(s)", len(messages) - len(shown))
            messages = [one for one in messages if one["uuid"] in shown]
    for message in messages:
        # "text" has placeholders and reasoning where "content" has blocks that tell them apart.
        content = next(filter(is_filled, map(message.get, ("content", "text"))), None)
        if content is None:
            notes.left_out(ATTACHMENT)
            continue
        yield {
            "dialogue": record["uuid"],
            "role": message["sender"],
            "content": content,
            "timestamp": message.get("created_at"),
            "title": record.get("name"),
        }
