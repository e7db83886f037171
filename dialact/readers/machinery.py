"""System prompts, tool calls and reasoning in the logs of chat models, which are not speech."""

import html
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dialact.readers.notes import Notes
from dialact.readers.table import Table, stripped

ASSISTANTS = ("assistant", "gpt", "chatgpt", "model", "ai", "bard", "bing")
PROMPTS = ("system", "developer")
TOOL_CALLS = ("function_call", "tool_call", "function-call")
TOOL_RESULTS = ("tool", "function", "observation", "ipython", "tool_response", "function-response")

HIDDEN_TAGS = {
    "think": "passage(s) of reasoning",
    "thinking": "passage(s) of reasoning",
    "tool_call": "tool call(s)",
    "functioncall": "tool call(s)",
    "function_calls": "tool call(s)",
    "tool_response": "tool result(s)",
}
# A span opens a line or follows a tag, unlike a mention of one. Unclosed, it runs to the end.
HIDDEN_SPAN = re.compile(
    rf"(?:^|(?<=>)) *<({'|'.join(HIDDEN_TAGS)})>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE
)
WEB_PAGE = '<div class="markdown'
"""How a reply begins that ShareGPT saved as HTML."""
SPECIAL_TOKEN = re.compile(r"<\|\w+\|>|<(?:image|audio|video)>")


def speech_rows(table: Table, speaker_column: str, notes: Notes) -> Table:
    """Leave out the prompts and tool traffic in a flat export of messages, with a ``role``."""
    if speaker_column.casefold() not in ("role", "from"):
        return table
    codes, roles = pd.factorize(stripped(table.columns[speaker_column]))
    roles = [role.casefold() for role in roles]
    if not set(roles) & set(ASSISTANTS):  # Then "system" is the other party, as in most corpora.
        return table
    kinds = [machinery_kind(role) for role in roles]
    for kind, count in zip(kinds, np.bincount(codes).tolist(), strict=True):
        if kind:
            notes.left_out(kind, count)
    return table.select(np.array([kind is None for kind in kinds])[codes])


def machinery_kind(role: str) -> str | None:
    """Return what messages with this lower-case role are, or None if they are speech."""
    if role in PROMPTS:
        return "system prompt(s)"
    if role in TOOL_CALLS:
        return "tool call(s)"
    return "tool result(s)" if role in TOOL_RESULTS else None


def spoken_text(message: Mapping[str, Any], content: Any, notes: Notes) -> str | None:
    """Return what a chat message says, or None if it holds only machinery."""
    calls = message.get("tool_calls") or message.get("function_call")
    hidden = ["tool call(s)"] * (len(calls) if isinstance(calls, list) else bool(calls))
    texts = []
    for part in content if isinstance(content, list) else [content or message.get("refusal")]:
        if not isinstance(part, Mapping):
            texts += [] if part is None else [str(part)]
        elif isinstance(text := part.get("text", part.get("refusal")), str) and not part.get(
            "thought"
        ):
            texts.append(text)
        else:
            hidden.append(_part_kind(str(part.get("type") or next(iter(part), "")).casefold()))
    text = "\n".join(texts)
    if text.startswith(WEB_PAGE):
        text = re.sub(r"</(?:p|li|pre|h\d)>|<br\s*/?>", "\n", text)
        text = html.unescape(re.sub(r"<[^<>]*>", "", text)).strip()
        notes.count("Removed the HTML from # message(s).")
    if "<" in text:
        spans = [HIDDEN_TAGS[span[1]] for span in HIDDEN_SPAN.finditer(text)]
        bare, num_tokens = SPECIAL_TOKEN.subn("", HIDDEN_SPAN.sub("", text))
        if spans or num_tokens:
            hidden += spans + ["special token(s)"] * num_tokens
            text = bare.strip()
    for kind in hidden:
        notes.left_out(kind)
    return None if hidden and not text.strip() else text


def _part_kind(part_type: str) -> str:
    if "result" in part_type or "response" in part_type:
        return "tool result(s)"
    if "tool" in part_type or "function" in part_type:
        return "tool call(s)"
    return "passage(s) of reasoning" if re.search("think|reason", part_type) else "attachment(s)"
