"""What the readers of several chat services need from a record."""

import datetime
from collections.abc import Mapping
from typing import Any

from dialact.readers.table import is_filled, is_list

NOTICE = "notice(s) from the service"
ATTACHMENT = "attachment(s)"


def first_message(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the first of a record's ``messages``, which shows the signature, or an empty one."""
    messages = record.get("messages")
    first = messages[0] if is_list(messages) and len(messages) else None  # type: ignore[arg-type, index]
    return first if isinstance(first, Mapping) else {}


def utc_time(seconds: Any) -> str | None:
    """Write seconds since 1970 as an ISO 8601 time."""
    if not is_filled(seconds):
        return None
    return datetime.datetime.fromtimestamp(float(seconds), datetime.UTC).isoformat()


def branch(parents: Mapping[Any, Any], last: Any) -> list[Any]:
    """Return the messages from the root of a tree of edits and retries down to one of them."""
    chain: dict[Any, None] = {}
    while last in parents and last not in chain:
        chain[last] = None
        last = parents[last]
    return list(reversed(chain))
