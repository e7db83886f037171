"""Messenger's and Instagram's ``message_1.json``, and Messenger's export of encrypted chats."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from dialact.readers.formats.fields import ATTACHMENT, NOTICE, first_message, utc_time
from dialact.readers.notes import Notes
from dialact.readers.table import Row

NAME = "a Messenger export"
IN_ORDER = False

NOTICE_TYPES = ("Call", "Subscribe", "Unsubscribe", "placeholder")
NOTICE_KEYS = ("is_unsent", "isUnsent")
REACTION = re.compile(r"(?:\S.{0,60} r|R)eacted \S{1,12} to your message ?|Liked a message")
SENT_ATTACHMENT = re.compile(r".{1,60} sent an? (?:attachment|photo|link|sticker|GIF|video)\.")
ATTACHMENT_KEYS = ("share", "photos", "videos", "files", "gifs", "sticker", "audio_files")


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record's messages have Meta's keys for the sender and the time."""
    keys = first_message(record).keys()
    return keys >= {"sender_name", "timestamp_ms"} or (
        "threadName" in record and "senderName" in keys
    )


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages that have words. A thread is a dialogue."""
    encrypted = "threadName" in record
    title = record["threadName"] if encrypted else _repaired(record.get("title") or "")
    # The usual export has the newest message first.
    for message in record["messages"] if encrypted else reversed(record["messages"]):
        if encrypted:
            sender, text, time = message["senderName"], message.get("text"), message["timestamp"]
        else:
            sender, text = (_repaired(message.get(key) or "") for key in ("sender_name", "content"))
            time = message["timestamp_ms"]
        has_attachment = not message.keys().isdisjoint(ATTACHMENT_KEYS)
        if (
            message.get("type") in NOTICE_TYPES
            or "call_duration" in message
            or any(map(message.get, NOTICE_KEYS))
        ):
            notes.left_out(NOTICE)
        elif not text or (has_attachment and SENT_ATTACHMENT.fullmatch(text)):
            notes.left_out(ATTACHMENT)
        elif REACTION.fullmatch(text):
            notes.left_out("reaction(s)")
        else:
            yield {
                "dialogue": record.get("thread_path") or title,
                "speaker": sender,
                "text": text,
                "timestamp": utc_time(int(time) / 1000),
                "title": title,
            }


def _repaired(text: str) -> str:
    """Undo the export's habit of escaping each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text
