"""Discord channels, as DiscordChatExporter writes them in JSON or as Discord's API returns them."""

from collections.abc import Iterator, Mapping
from typing import Any

from dialact.readers.formats.fields import ATTACHMENT, NOTICE, first_message
from dialact.readers.notes import Notes
from dialact.readers.table import Row

NAME = "a Discord export"
IN_ORDER = False

NOTICE_TYPES = {
    *("RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange"),
    *("ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated", *map(str, range(1, 19))),
}


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record is a channel of messages by ``author`` objects, or one of those."""
    if {"guild", "channel", "messages"} <= record.keys():
        return True
    message = first_message(record) or record
    has_channel = isinstance(record.get("channel"), Mapping) or "channel_id" in message
    return has_channel and "content" in message and isinstance(message.get("author"), Mapping)


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages that people and bots wrote. A channel is a dialogue."""
    channel = record.get("channel") or {}
    for message in record.get("messages", [record]):
        author = message["author"]
        if str(message.get("type")) in NOTICE_TYPES:
            notes.left_out(NOTICE)
        elif not message["content"]:
            notes.left_out(ATTACHMENT)
        else:
            yield {
                "dialogue": channel.get("id") or message.get("channel_id"),
                "speaker": author.get("name") or author.get("username") or author["id"],
                "text": message["content"],
                "timestamp": message.get("timestamp"),
                "channel": channel.get("name"),
            }
