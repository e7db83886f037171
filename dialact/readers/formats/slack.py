"""Slack's export, which has a folder for each channel and a file of messages for each day."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialact.readers.files import File, unreadable
from dialact.readers.formats.fields import ATTACHMENT, NOTICE, first_message, utc_time
from dialact.readers.notes import Notes
from dialact.readers.table import Row, Table, objects

NAME = "a Slack export"
IN_ORDER = False

CHANNEL = "channel"
"""The dialogue of the messages that are in no thread."""
NOTICE_SUBTYPE = re.compile(
    r"(channel|group|pinned|unpinned|reminder|sh_room|huddle|app_conversation|tabbed_canvas)_.*"
    r"|bot_(add|remove|enable|disable)|message_(changed|deleted|replied)|tombstone|joiner_.*"
)
# <@U123>, <#C123|general>, <!here> and <https://example.org|a label>
MARKUP = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|@?([^<>]*))?>")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
MENTION = re.compile(r"(?<=@)[UW][A-Z0-9]+\b")


def recognises(record: Mapping[str, Any]) -> bool:
    """Tell whether a record is a message with Slack's ``ts``, or holds such messages."""
    message = first_message(record) or record
    stamp = message.get("ts")
    is_stamp = isinstance(stamp, str) and re.fullmatch(r"\d{9,10}\.\d+", stamp) is not None
    return is_stamp and message.get("type") == "message"


def rows(record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
    """Yield the messages that have words. Each thread is a dialogue, and so is the rest."""
    for message in record.get("messages", [record]):
        if NOTICE_SUBTYPE.fullmatch(message.get("subtype") or ""):
            notes.left_out(NOTICE)
        elif not message.get("text"):
            notes.left_out(ATTACHMENT)
        else:
            yield {
                "dialogue": message.get("thread_ts") or CHANNEL,
                "speaker": next(filter(None, map(message.get, ("user", "username", "bot_id"))), ""),
                "text": html.unescape(MARKUP.sub(_as_shown, message["text"])),
                "timestamp": utc_time(message["ts"]),
            }


def _as_shown(markup: re.Match[str]) -> str:
    return markup[1].replace("!", "@") + (markup[3] or markup[2])


class Workspaces:
    """The exports that a read has met, each of whose lists of users is read once."""

    def __init__(self) -> None:
        self._names: dict[Path, dict[str, str]] = {}

    def with_names(self, table: Table, file: File) -> Table:
        """Name the dialogues after the channel's folder, and people as the export lists them."""
        if not len(table):
            return table
        folder = file.path.absolute().parent
        if folder.parent not in self._names:
            self._names[folder.parent] = _user_names(file)
        names = self._names[folder.parent]
        channel = folder.name if DAY_FILE.fullmatch(file.path.name) else file.path.stem
        threads, speakers, texts = (table.columns[key] for key in ("dialogue", "speaker", "text"))
        named: dict[str, list[Any]] = {
            "dialogue": [channel if one == CHANNEL else f"{channel}/{one}" for one in threads],
            "speaker": [names.get(one, one) for one in speakers],
            "text": [MENTION.sub(lambda id: names.get(id[0], id[0]), one) for one in texts],
        }
        return replace(table, columns=table.columns | {k: objects(v) for k, v in named.items()})


def _user_names(file: File) -> dict[str, str]:
    """Return the user name of each id. Unlike real names, no two of these are the same."""
    users = file.in_folder_above("users.json") or file.in_folder_above("org_users.json")
    try:
        listed = json.loads(users.read_text("utf-8", "json")) if users else []
        return {user["id"]: user.get("name") or user["id"] for user in listed}
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError) as error:
        raise unreadable(users, "Slack's list of users", error) from error
