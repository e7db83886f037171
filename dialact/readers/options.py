"""The settings of a read, and the limits on its size. Nothing heavy is imported here."""

import io
from dataclasses import dataclass, fields
from typing import Any, Self

from dialact.models.errors import InputError

MAX_FILE_BYTES = 2**30
"""The most that one file may hold, once it is decompressed."""
MAX_FILES = 200_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_JSON_ITEMS = 15_000_000
"""The most objects and arrays in one JSON file, and the most items in all its arrays."""
MAX_JSON_FIELDS = 50_000_000
MAX_UTTERANCE_CHARACTERS = 1_000_000

FORMATS = {
    "csv": (".csv", ".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "json": (".json", ".jsonl", ".ndjson"),
    "chat": (".cha",),
    "vtt": (".vtt",),
    "srt": (".srt",),
    "plain": (".txt",),
    "lines": (),
}
"""Each format, and the file endings that stand for it."""

CHOICES = {
    "format": tuple(FORMATS),
    "quotes": ("spreadsheet", "text"),
    "system_messages": ("speech", "prompts"),
}

NO_COLUMN = "none"
"""In place of a column's name, this keeps dialact from looking for one."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read the input. The defaults find out what the files themselves can show.

    Attributes
    ----------
    text_column, speaker_column, dialogue_column, order_column, label_column, reply_column
        The column to use, where its name is not a usual one, or ``"none"`` to use none. A name
        such as ``author.name`` reaches into nested values.
    format
        One of `FORMATS`, for files whose names do not tell.
    encoding
        The encoding of text files.
    separator
        What parts the cells of a CSV file: one character, or ``"tab"``.
    quotes
        Whether ``"`` wraps cells (``"spreadsheet"``) or is part of them (``"text"``).
    sheet
        The one sheet of a workbook to read.
    query
        A JMESPath expression that picks the rows or dialogues out of JSON or other nested records.
    system_messages
        Whether the role ``system`` is a speaker (``"speech"``) or is left out (``"prompts"``).
    skip_unreadable
        Go on without the files that cannot be read.
    keep_duplicates
        Keep every copy of a dialogue that is in several files.
    split_sentences
        Make each sentence of a turn an utterance.
    join_fragments
        Rebuild the sentences that subtitles spread over several cues.
    """

    text_column: str | None = None
    speaker_column: str | None = None
    dialogue_column: str | None = None
    order_column: str | None = None
    label_column: str | None = None
    reply_column: str | None = None
    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    quotes: str | None = None
    sheet: str | None = None
    query: str | None = None
    system_messages: str | None = None
    skip_unreadable: bool = False
    keep_duplicates: bool = False
    split_sentences: bool = False
    join_fragments: bool = False

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        """Build from a caller's keyword arguments, which may be misspelt."""
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"There is no option {name!r}; choose from {', '.join(known)}.")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"The {name} setting is {value!r}; use {' or '.join(choices)}.")
        if self.text_column == NO_COLUMN:
            raise InputError("The text column cannot be 'none': dialact needs the text.")
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator {self.separator!r} must be one character, or 'tab'.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise InputError(
                f"There is no text encoding {self.encoding!r}. Usual ones are utf-8, utf-16, "
                "cp1252 and cp932."
            ) from None

    def column(self, role: str) -> str | None:
        """Return the column that the user chose for a role, such as ``"speaker"``."""
        chosen = getattr(self, f"{role}_column")
        return None if chosen is None else str(chosen)
