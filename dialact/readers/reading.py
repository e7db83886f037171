"""The entry points: paths, frames and lists to a corpus, and any table to a DataFrame."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.assemble import assemble
from dialact.readers.columns import HeaderNames
from dialact.readers.documents import unwrap
from dialact.readers.files import find_files, format_of, short_names, unopened
from dialact.readers.formats import read_file
from dialact.readers.frames import read_frame
from dialact.readers.notes import Notes, quote
from dialact.readers.options import ReadOptions
from dialact.readers.records import read_records
from dialact.readers.sentences import split_turns
from dialact.readers.table import Table


def read(*paths: Any, **options: Any) -> Corpus:
    """Read transcripts from files, folders and globs.

    Parameters
    ----------
    *paths
        Any mix of CSV, TSV, Excel, Parquet, JSON, JSON Lines, CHAT, WebVTT, SRT and plain text
        files, and ConvoKit folders. Text files may be gzipped. Or one DataFrame, or anything
        else that `as_corpus` takes.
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
        return as_corpus(paths[0] if len(paths) == 1 else paths, **options)
    try:
        files = find_files([os.fspath(path) for path in paths], settings, notes)
    except OSError as error:
        raise unopened(error.filename, error) from error
    return assemble(_named_tables(files, settings, notes), settings, notes)


def as_corpus(data: Any, **options: Any) -> Corpus:
    """Make a corpus from whatever holds dialogues.

    Parameters
    ----------
    data
        A `Corpus`, a path or list of paths, a DataFrame, a list of rows, or a list or dict of
        dialogues. A dialogue is a list of strings, of ``(speaker, text)`` or
        ``(speaker, text, label)`` tuples, or of mappings such as OpenAI messages.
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
    elif isinstance(data, Iterable) and not isinstance(data, bytes):
        items = list(unwrap(data, settings) if isinstance(data, dict) else data)
        if items and all(isinstance(item, str | os.PathLike) for item in items):
            if isinstance(items[0], str) and not _is_path(items[0]):
                raise InputError(
                    f"{quote(items[0])} is not a file. For utterances, pass a list of dialogues, "
                    "each a list of strings: [['Hello', 'Hi'], ...]."
                )
            return read(*items, **options)
        table = read_records("The list", enumerate(items, 1), "item", settings, notes)
    else:
        raise InputError(
            f"Cannot read dialogues from the type {type(data).__name__}. Pass a path, a DataFrame "
            "or a list of dialogues."
        )
    return assemble([("1", table)], settings, notes)


def read_like(model: Corpus, data: Any, **options: Any) -> Corpus:
    """Make a corpus whose utterances are cut as another's were, unless the options say how."""
    cut = {"split_sentences": model.split_sentences, "join_fragments": model.join_fragments}
    if not isinstance(data, Corpus):
        return as_corpus(data, **cut | options)
    corpus = as_corpus(data, **options)
    if not model.split_sentences or corpus.split_sentences:
        return corpus
    columns = {name: values.to_numpy() for name, values in corpus.table.items()}
    columns, order = split_turns(columns, corpus.order, Notes())
    return replace(corpus, table=pd.DataFrame(columns), order=order, split_sentences=True)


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
    expected = HeaderNames.of(settings, expect)
    tables = list(read_file(path, path.stem, settings, expected, Notes()).values())
    if len(tables) > 1:
        raise InputError(
            f"{path} has {len(tables)} sheets with such a table. Name one with --sheet."
        )
    if not len(tables[0]):
        raise InputError(f"{path} has no rows.")
    return pd.DataFrame(tables[0].columns, dtype=object)


def _named_tables(
    files: list[Path], options: ReadOptions, notes: Notes
) -> Iterator[tuple[str, Table]]:
    expected = HeaderNames.of(options)
    for path, name in zip(files, short_names(files), strict=True):
        yield from read_file(path, name, options, expected, notes).items()
