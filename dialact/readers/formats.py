"""The choice of a reader for each file."""

from pathlib import Path

from dialact.models.errors import InputError
from dialact.readers.columns import HeaderNames
from dialact.readers.convokit import read_convokit
from dialact.readers.delimited import find_layout, read_delimited
from dialact.readers.documents import read_json
from dialact.readers.files import format_of, read_text, unopened
from dialact.readers.frames import read_parquet, read_workbook
from dialact.readers.notes import Notes
from dialact.readers.options import FORMATS, ReadOptions
from dialact.readers.plain import read_plain
from dialact.readers.switchboard import clean_switchboard, is_switchboard
from dialact.readers.table import Table, check_size


def read_file(
    path: Path, name: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> dict[str, Table]:
    """Return a file's tables by their short names: one, unless a workbook has several."""
    format = options.format or format_of(path)
    try:
        if path.is_dir():
            return {name: read_convokit(path, options.encoding)}
        if format is None:
            path.stat()  # A missing file should be told as that.
            raise InputError(
                f"Cannot tell the format of {path} from its name. Pass --format with one of "
                f"{', '.join(FORMATS)}."
            )
        if format == "excel":
            sheets = read_workbook(path, options, expected, notes)
            if len(sheets) > 1:
                return {f"{name}/{sheet}": table for sheet, table in sheets.items()}
            table = next(iter(sheets.values()), Table.from_records(str(path), []))
        elif format == "parquet":
            table = read_parquet(path, options, expected, notes)
        else:
            table = _read_text_file(path, name, format, options, expected, notes)
    except OSError as error:
        raise unopened(path, error) from error
    return {name: clean_switchboard(table, notes) if is_switchboard(table) else table}


def _read_text_file(
    path: Path, name: str, format: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    source, text = str(path), read_text(path, options.encoding)
    if not text or text.isspace():
        return Table.from_records(source, [])
    # Counting lines refuses a huge file before any of it is parsed.
    check_size(source, text.count("\n{" if format == "json" else "\n") - 1)
    if format == "json":
        return read_json(source, text, options, notes)
    # These two import their parsers, which a plain table should not wait for.
    if format == "chat":
        from dialact.readers.chat import read_chat

        return read_chat(source, text, notes)
    if format in ("vtt", "srt"):
        from dialact.readers.subtitles import read_subtitles

        return read_subtitles(source, format, text, options.join_fragments, notes)
    lines = text.removesuffix("\n").split("\n")
    del text  # A large file should not be held twice.
    if format == "plain" and (options.format or not _is_table(lines, options, expected)):
        return read_plain(source, name, lines, notes)
    return read_delimited(source, lines, options, expected, notes)


def _is_table(lines: list[str], options: ReadOptions, expected: HeaderNames) -> bool:
    """Whether a ``.txt`` file is a table, as Excel's tab-delimited export is."""
    layout = find_layout(lines, options, expected)
    if ": " in lines[layout.header_index]:
        return False
    # "Transcript" alone on a line is a title; "text" is a header.
    lone_header = options.text_column is not None or lines[0].strip().casefold() == "text"
    return layout.sureness > 1 or (layout.sureness == 1 and lone_header)
