"""The choice of a reader for each file: by its ending, and then by its signature."""

import re

from dialact.models.errors import InputError
from dialact.readers.columns import HeaderNames
from dialact.readers.files import File, format_of
from dialact.readers.formats import convokit, irc, plain, whatsapp, whisper, zoom
from dialact.readers.formats.delimited import is_table, read_delimited
from dialact.readers.formats.documents import read_json
from dialact.readers.formats.excel import read_workbook
from dialact.readers.formats.logs import Log
from dialact.readers.formats.parquet import read_parquet
from dialact.readers.formats.switchboard import clean_switchboard, is_switchboard
from dialact.readers.notes import Notes
from dialact.readers.options import FORMATS, ReadOptions
from dialact.readers.table import Table

LOGS: tuple[Log, ...] = (zoom, irc, whatsapp)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
"""What a log that was saved from a terminal has around its words."""
SIGNATURES = {
    "vtt": re.compile(r"\s*WEBVTT\b"),
    "srt": re.compile(r"\s*\d+ *\n[\d:,.]+ --> "),
    "chat": re.compile(r"@(?:UTF8|Begin)\b"),
    "json": re.compile(r'\s*(?:\[\s*)?\{\s*"'),
}
"""How other formats begin, for files that were saved as ``.txt``."""


def read_file(
    file: File, name: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> dict[str, Table]:
    """Return a file's tables by their short names: one, unless a workbook has several."""
    format = options.format or format_of(file.path)
    if file.path.suffix.lower() == ".zip":
        raise InputError(f"{file} is cut short, damaged or not a zip archive.")
    if format is None:
        if not file.path.exists():
            raise InputError(f"There is no file {file}.")
        raise InputError(
            f"Cannot tell the format of {file} from its name. Pass --format with one of "
            f"{', '.join(FORMATS)}."
        )
    if format == "excel":
        tables = read_workbook(file, options, expected, notes)
    elif format == "parquet":
        tables = {"": read_parquet(file, options, expected, notes)}
    else:
        tables = {"": _read_text_file(file, name, format, options, expected, notes)}
    return {
        f"{name}/{sheet}" if len(tables) > 1 else name: (
            clean_switchboard(table, notes) if is_switchboard(table) else table
        )
        for sheet, table in tables.items()
    }


def _read_text_file(
    file: File, name: str, format: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    source, text = str(file), file.read_text(options.encoding, format)
    if not text or text.isspace():
        return Table.from_records(source, [])
    if format == "plain" and options.format is None:
        format = next((one for one, start in SIGNATURES.items() if start.match(text)), format)
        if format == "json":
            text = file.read_text(options.encoding, format)  # JSON has limits of its own.
    if format == "json":
        if options.query is None and convokit.recognises(file, text):
            return convokit.read_convokit(source, text)
        return read_json(file, text, options, notes)
    # These import their parsers, which a plain table should not wait for.
    if format == "chat":
        from dialact.readers.formats.chat import read_chat

        return read_chat(source, text, notes)
    if format in ("vtt", "srt"):
        from dialact.readers.formats.subtitles import read_subtitles

        return read_subtitles(source, format, text, options.join_fragments, notes)
    if format == "csv":
        return read_delimited(source, text, options, expected, notes)
    lines = COLOUR_CODE.sub("", text).removesuffix("\n").split("\n")
    if format == "lines":
        return plain.read_lines(source, lines)
    if whisper.recognises_lines(lines):
        return whisper.read_lines(source, lines, options.join_fragments, notes)
    for log in LOGS:
        if log.recognises(lines):
            return log.read_log(source, lines, notes)
    if options.format is None and is_table(text, options, expected):
        return read_delimited(source, text, options, expected, notes)
    return plain.read_plain(source, name, lines, notes)
