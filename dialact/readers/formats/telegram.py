"""Telegram Desktop's ``result.json``, for one chat or a whole account."""

from collections.abc import Iterator, Mapping
from typing import Any

from dialact.readers.formats.fields import ATTACHMENT, NOTICE, first_message
from dialact.readers.notes import Notes
from dialact.readers.table import Row

NAME = "a Telegram export"
IN_ORDER = True

CHAT_LISTS = ("chats", "left_chats")


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record is a chat of dated messages and service notices, or lists chats."""
    if any(isinstance(record.get(key), Mapping) and "list" in record[key] for key in CHAT_LISTS):
        return True
    message = first_message(record)
    return (
        message.get("type") in ("message", "service")
        and {"id", "date", "text"} <= message.keys()
        and not {"from", "from_id", "actor", "actor_id"}.isdisjoint(message)
    )


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages that have words. A chat is a dialogue."""
    listed = [chat for key in CHAT_LISTS for chat in record.get(key, {}).get("list", [])]
    for number, chat in enumerate([record] if "messages" in record else listed, 1):
        for message in chat["messages"]:
            pieces = message.get("text", "")
            # A link or a word in bold cuts the text into a list.
            if not isinstance(pieces, str):
                pieces = "".join(one if isinstance(one, str) else one["text"] for one in pieces)
            if message["type"] == "service":
                notes.left_out(NOTICE)
            elif not pieces:
                notes.left_out(ATTACHMENT)
            else:
                yield {
                    "dialogue": chat.get("id", number),
                    "speaker": message.get("from") or message.get("from_id"),
                    "text": pieces,
                    "timestamp": message.get("date"),
                    "title": chat.get("name"),
                }
