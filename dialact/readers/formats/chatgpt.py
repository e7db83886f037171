"""ChatGPT's ``conversations.json``, in which each conversation is a tree of edits and retries."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from dialact.readers.formats.fields import branch, utc_time
from dialact.readers.notes import Notes
from dialact.readers.table import Row, is_filled

NAME = "ChatGPT's export"
IN_ORDER = True

NOT_SPEECH = {
    "thoughts": "passage(s) of reasoning",
    "reasoning_recap": "passage(s) of reasoning",
    "user_editable_context": "system prompt(s)",
    "model_editable_context": "system prompt(s)",
}
# Private characters wrap a widget. That of an entity shows its name; the others show no words.
ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
CITATION = re.compile(r" ?\ue200[^\ue200\ue201]*\ue201|【[\d:]+†[^【】]*】|[\ue203-\ue206]")


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record has a ``mapping`` of nodes that hold messages."""
    nodes = record.get("mapping")
    inside = nodes.values() if isinstance(nodes, Mapping) else ()
    return any(isinstance(node, Mapping) and "message" in node for node in inside)


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages that the conversation last showed."""
    nodes = record["mapping"]
    parents = {key: node.get("parent") for key, node in nodes.items()}
    last = record.get("current_node")
    if last not in nodes:
        inner = set(parents.values())
        last = next((key for key in reversed(nodes) if key not in inner), None)
    shown = branch(parents, last)
    others = nodes.keys() - shown
    notes.left_out(
        "edited or retried message(s)", sum(bool(nodes[k].get("message")) for k in others)
    )
    ids = [record.get(key) for key in ("conversation_id", "id")]
    for message in filter(None, (nodes[key].get("message") for key in shown)):
        if kind := _kind(message):
            notes.left_out(kind)
            continue
        content = message["content"]
        blocks = content["parts"] if "parts" in content else [content["text"]]
        if any(blocks):
            yield {
                "dialogue": next(filter(is_filled, ids), last),
                "role": message["author"]["role"],
                "content": [_plain(one) if isinstance(one, str) else one for one in blocks],
                "timestamp": utc_time(message.get("create_time")),
                "title": record.get("title"),
            }


def _kind(message: Mapping[str, Any]) -> str | None:
    """Return what a message is, or None if it is speech."""
    role = message["author"]["role"]
    if role == "tool":
        return "tool result(s)"
    if (message.get("recipient") or "all") != "all":
        return "tool call(s)"
    hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    if role == "system" or hidden:
        return "system prompt(s)"
    return NOT_SPEECH.get(message["content"].get("content_type"))


def _plain(text: str) -> str:
    return CITATION.sub("", ENTITY.sub(r"\1", text))
