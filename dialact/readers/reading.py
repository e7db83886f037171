"""The entry points, and the choice of a reader for each file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.assemble import assemble
from dialact.readers.columns import HeaderNames
from dialact.readers.delimited import find_layout, read_delimited
from dialact.readers.files import find_files, format_of, read_text, short_names
from dialact.readers.frames import read_frame, read_parquet, read_workbook
from dialact.readers.notes import Notes, quote
from dialact.readers.options import FORMATS, ReadOptions
from dialact.readers.records import read_json, read_records
from dialact.readers.table import Table


def read(*paths: str | os.PathLike[str], **options: Any) -> Corpus:
    """Read transcripts from files, folders and globs.

    Parameters
    ----------
    *paths
        Any mix of CSV, TSV, Excel, Parquet, JSON, JSON Lines, CHAT, WebVTT, SRT and plain text
        files, and ConvoKit folders. Text files may be gzipped.
    **options
        The fields of `ReadOptions`, such as ``text_column="said"`` or ``encoding="cp1252"``.

    Returns
    -------
    Corpus
        Its ``notes`` say what was left out or assumed.

    Raises
    ------
    InputError
        With the file, the line and the cause, where the input is damaged or ambiguous.
    """
    settings, notes = ReadOptions.from_keywords(options), Notes()
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("read takes paths, each as an argument; as_corpus takes lists and frames.")
    try:
        files = find_files(map(os.fspath, paths), settings, notes)
    except OSError as error:
        raise _unopened(error.filename, error) from error
    return assemble(_named_tables(files, settings, notes), settings, notes)


def as_corpus(data: Any, **options: Any) -> Corpus:
    """Make a corpus from whatever holds dialogues.

    Parameters
    ----------
    data
        A `Corpus`, a path or list of paths, a DataFrame, a list of rows, or a list of dialogues.
        A dialogue is a list of strings, of ``(speaker, text)`` or ``(speaker, text, label)``
        tuples, or of mappings such as OpenAI messages.
    **options
        As for `read`.
    """
    settings, notes = ReadOptions.from_keywords(options), Notes()
    if isinstance(data, Corpus):
        if settings != ReadOptions():
            raise InputError("This corpus is already read: give the input options to dialact.read.")
        return data
    if isinstance(data, str | os.PathLike):
        return read(data, **options)
    if isinstance(data, pd.DataFrame):
        table = read_frame("The DataFrame", data, settings, HeaderNames.of(settings), notes)
    elif isinstance(data, Iterable) and not isinstance(data, dict | bytes):
        items = list(data)
        if items and all(isinstance(item, str | os.PathLike) for item in items):
            if not any(isinstance(item, os.PathLike) or _is_path(item) for item in items[:1]):
                raise InputError(
                    f"{quote(items[0])} is not a file. For utterances, pass a list of dialogues, "
                    "each a list of strings: [['Hello', 'Hi'], ...]."
                )
            return read(*items, **options)
        table = read_records("The list", enumerate(items, 1), "item", settings, notes)
    else:
        raise InputError(
            f"Cannot read dialogues from a {type(data).__name__}. Pass a path, a DataFrame or a "
            "list of dialogues."
        )
    return assemble([("1", table)], settings, notes)


def _is_path(text: str) -> bool:
    return os.path.exists(text) or "*" in text or bool(format_of(Path(text)))  # noqa: PTH110


def read_table(
    path: str | os.PathLike[str], *, expect: Iterable[str] = ("cluster",), **options: Any
) -> pd.DataFrame:
    """Read any table as strings, under its own column names and in its own order.

    Parameters
    ----------
    expect
        Names of which the header holds one. They show the separator, and where a title ends.
    **options
        As for `read`.
    """
    settings, path = ReadOptions.from_keywords(options), Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the table in it.")
    tables = _read_file(path, settings, HeaderNames.of(settings, expect), Notes())
    if len(tables) > 1:
        raise InputError(
            f"{path} has {len(tables)} sheets with such a table. Name one with --sheet."
        )
    if not tables or not len(tables[0][1]):
        raise InputError(f"{path} has no rows.")
    return pd.DataFrame(tables[0][1].columns, dtype=object)


def _named_tables(
    files: list[Path], options: ReadOptions, notes: Notes
) -> Iterator[tuple[str, Table]]:
    expected = HeaderNames.of(options)
    for path, name in zip(files, short_names(files), strict=True):
        tables = _read_file(path, options, expected, notes)
        for sheet, table in tables or [("", Table.from_records(str(path), []))]:
            yield (f"{name}/{sheet}" if len(tables) > 1 else name), table


def _read_file(
    path: Path, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> list[tuple[str, Table]]:
    """Return a file's tables, each with the name of its sheet if it has one."""
    format = options.format or format_of(path)
    try:
        if format is None:
            path.stat()
            raise InputError(
                f"Cannot tell the format of {path} from its name. Pass --format with one of "
                f"{', '.join(FORMATS)}."
            )
        if format == "excel":
            return read_workbook(path, options, expected, notes)
        if format == "parquet":
            return [("", read_parquet(path, options, expected, notes))]
        return [("", _read_text_file(path, format, options, expected, notes))]
    except OSError as error:
        raise _unopened(path, error) from error


def _read_text_file(
    path: Path, format: str, options: ReadOptions, expected: HeaderNames, notes: Notes
) -> Table:
    source, text = str(path), read_text(path, options.encoding)
    if not text or text.isspace():
        return Table.from_records(source, [])
    if format == "json":
        return read_json(source, text, options, notes)
    lines = text.removesuffix("\n").split("\n")
    del text  # A large file should not be held twice.
    return read_delimited(source, lines, options, expected, notes)


def _unopened(path: object, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror or error}.")
