"""The speech in messages that have a ``role``: not tool traffic, reasoning or attachments."""

import html
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dialact.readers.columns import TEXT_NAMES, find_column, matching
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.table import Column, Flags, Table, coded, filled, is_filled, is_list

ASSISTANTS = ("assistant", "gpt", "chatgpt", "model", "ai", "bard", "bing")
CALL, RESULT, REASONING = "tool call(s)", "tool result(s)", "passage(s) of reasoning"
OTHER_ITEM = "item(s) with neither a role nor a text"
TOOL_ROLES = dict.fromkeys(("function_call", "tool_call", "function-call"), CALL) | dict.fromkeys(
    ("tool", "function", "observation", "ipython", "tool_response", "function-response"), RESULT
)
# The types of content blocks, and of the items that the Responses API puts between messages.
KINDS = {
    RESULT: re.compile(r".*(_result|_call_output|(function|tool|approval)_?response|result)"),
    CALL: re.compile(r".*(call|tool_?use|approval_request|list_tools)|executable_?code"),
    REASONING: re.compile(r"(redacted_)?thinking|reasoning(_text)?|summary_text|compaction"),
    "attachment(s)": re.compile(
        r".*(image|audio|video|file|document|inline_?data|asset_pointer).*|item_reference"
        r"|token_budget|voice_note|knowledge"
    ),
}
HIDDEN_COLUMNS = {"tool_calls": CALL, "function_call": CALL, "reasoning_content": REASONING}
HIDDEN_TAGS = dict.fromkeys(("think", "thinking"), REASONING) | dict.fromkeys(
    ("tool_call", "functioncall", "function_calls"), CALL
)
# A span opens a line or follows a tag, unlike a mention of one. Unclosed, it runs to the end.
HIDDEN_SPAN = re.compile(rf"(?ms)(?:^|(?<=>)) *<({'|'.join(HIDDEN_TAGS)})>.*?(?:</\1>|\Z)")
TOOL_RESPONSE = re.compile(r"(?s)\s*<tool_response>.*</tool_response>\s*")
SPECIAL_TOKEN = re.compile(
    r"<\|(?:endoftext|im_end|im_start|eot_id|end)\|>|<(?:image|audio|video)>"
)
WEB_PAGE = '<div class="markdown'
"""How a reply begins that ShareGPT saved as HTML."""


def role_column(table: Table) -> str | None:
    """Return the column that may hold a chat model's roles, under OpenAI's or ShareGPT's name."""
    return next(iter(matching(table.columns, ("role", "from"))), None)


def has_role(roles: Column, names: Any) -> Flags:
    """Return whether each role is one of some names."""
    codes, distinct = coded(roles)
    return np.take([role.casefold() in names for role in distinct], codes).astype(bool)


def spoken_messages(table: Table, options: ReadOptions, notes: Notes) -> Table:
    """Reduce messages to what was said, as strings. Other tables are returned as they are."""
    table = _merged(table, ("role", "from"))
    role = role_column(table)
    if role is None:
        return table
    table = _merged(_without_tools(table, role, notes), (*TEXT_NAMES, "parts", "refusal"))
    if options.speaker_column is None:
        table = _merged(table, ("speaker", role), keep=True)
    columns = dict(table.columns)
    if "parts" in columns and not matching(columns, TEXT_NAMES):  # As Gemini has it.
        columns["content"] = columns.pop("parts")
    name = find_column(columns, "text", options.column("text"), table.source)
    if name is None or role not in columns:
        return table
    contents = np.array(columns[name], object)
    by_assistant = has_role(columns[role], ASSISTANTS)
    hid = np.zeros(len(table), bool)
    for column in HIDDEN_COLUMNS.keys() & columns.keys():
        values = columns.pop(column)
        hid |= (has := filled(values))
        notes.left_out(
            HIDDEN_COLUMNS[column], sum(len(v) if is_list(v) else 1 for v in values[has])
        )
    for row, content in enumerate(contents):
        if not isinstance(content, str) or "<" in content:
            contents[row], hidden = _spoken(content, by_assistant[row], notes)
            hid[row] |= bool(hidden)
            for kind in hidden:
                notes.left_out(kind)
    hid[hid] = [not is_filled(one) or str(one).isspace() for one in contents[hid]]
    return replace(table, columns=columns | {name: contents}).select(~hid)


def _merged(table: Table, names: tuple[str, ...], keep: bool = False) -> Table:
    """Make one column of those that records of different kinds use in each other's place."""
    first, *others = matching(table.columns, names) or [""]
    columns = dict(table.columns)
    for other in others:
        lacks = np.array([value is None for value in columns[first]], bool)
        has = filled(columns[other])
        if lacks.any() and np.all(lacks[has]):
            columns[first] = np.where(has, columns[other], columns[first])
            if not keep:
                del columns[other]
    return replace(table, columns=columns)


def _without_tools(table: Table, role: str, notes: Notes) -> Table:
    """Leave out the rows of tools and of reasoning, and the columns that only they fill."""
    kinds = np.full(len(table), "", object)
    roles = table.columns[role]
    if "type" in table.columns:
        codes, types = coded(table.columns["type"])
        kinds = np.where(filled(roles), "", np.array([_kind(one) for one in types], object)[codes])
        texts = [filled(table.columns[name]) for name in matching(table.columns, TEXT_NAMES)]
        wordless = ~np.any([filled(roles), *texts], axis=0)
        kinds[wordless & (kinds == "") & (types != "")[codes] & bool(texts)] = OTHER_ITEM
    if has_role(roles, ASSISTANTS).any() or "tool_call_id" in table.columns:
        for kind in (CALL, RESULT):
            kinds[has_role(roles, [name for name in TOOL_ROLES if TOOL_ROLES[name] == kind])] = kind
    speech = kinds == ""
    if speech.all():
        return table
    for kind in (*KINDS, OTHER_ITEM):
        notes.left_out(kind, int(np.sum(kinds == kind)))
    kept = table.select(speech)
    columns = {
        name: values
        for name, values in kept.columns.items()
        if any(map(is_filled, values)) or not any(map(is_filled, table.columns[name]))
    }
    return replace(kept, columns=columns)


def _kind(type_name: str) -> str:
    """Return what a block or item of this type is, or nothing if the type is not a known one."""
    return next((kind for kind, names in KINDS.items() if names.fullmatch(type_name.lower())), "")


def _spoken(content: Any, by_assistant: bool, notes: Notes) -> tuple[Any, list[str]]:
    """Return a message's words, and what else it held. Content of an unknown kind is unchanged."""
    hidden: list[str] = []
    if is_list(content) or isinstance(content, Mapping):
        text = _block_text(content if is_list(content) else [content], hidden)
        if text is None:
            return content, []
    elif isinstance(content, str):
        text = content
    else:
        return content, []
    if TOOL_RESPONSE.fullmatch(text):
        return "", [*hidden, RESULT]
    if text.startswith(WEB_PAGE):
        text = re.sub(r"</(?:p|li|h\d)>|<br\s*/?>", "\n", re.sub(r"</?pre>", "\n```\n", text))
        text = html.unescape(re.sub(r"<[^<>]*>", "", text.replace("<li>", "- "))).strip()
        notes.count("Removed the HTML from # message(s).")
    spans = [HIDDEN_TAGS[span[1]] for span in HIDDEN_SPAN.finditer(text)] if by_assistant else []
    bare, num_tokens = SPECIAL_TOKEN.subn("", HIDDEN_SPAN.sub("", text) if spans else text)
    spans += ["special token(s)"] * num_tokens
    return bare.strip() if spans else text, hidden + spans


def _block_text(blocks: Any, hidden: list[str]) -> str | None:
    """Join the blocks of text, and add the kinds of the others. None if one has no known kind."""
    text, runs_on = "", False
    for one in blocks:
        block = one if isinstance(one, Mapping) else {"text": one}
        names = [block.get("type") or block.get("content_type") or key for key in block]
        kind = next(filter(None, (_kind(str(name)) for name in names if name)), "")
        words = next(filter(is_filled, map(block.get, ("text", "refusal", "transcript"))), None)
        words = words.get("value") if isinstance(words, Mapping) else words  # The Assistants API.
        if block.get("thought"):
            kind = REASONING
        if isinstance(words, str) and kind not in (CALL, RESULT, REASONING):
            # A citation cuts a sentence into blocks, which bring their own spaces.
            cited = is_filled(block.get("citations"))
            joins = not text or cited or runs_on or text[-1].isspace() or words[0].isspace()
            text, runs_on = text + "\n" * (not joins) + words, cited
        elif kind:
            hidden.append(kind)
            runs_on = False
        elif words is not None or "text" not in block:
            return None
    return text
