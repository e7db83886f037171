"""The entry points: paths, frames and lists to a corpus, and any table to a DataFrame."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from dialact.corpus import Corpus
from dialact.models.errors import InputError
from dialact.readers.assembly.joining import join, speech_of
from dialact.readers.assembly.sources import Source, make_source
from dialact.readers.assembly.splitting import split_corpus
from dialact.readers.collecting import read_files
from dialact.readers.columns import HeaderNames
from dialact.readers.files import File, format_of
from dialact.readers.folders import find_files
from dialact.readers.formats.documents import read_document
from dialact.readers.formats.frames import read_frame
from dialact.readers.notes import Notes, quote
from dialact.readers.options import ReadOptions
from dialact.readers.recognition import read_file
from dialact.readers.table import text_column


def read(*paths: Any, **options: Any) -> Corpus:
    """Read transcripts from files, folders, globs and zip archives.

    Parameters
    ----------
    *paths
        Any mix of tables (CSV, TSV, Excel, Parquet, JSON), chat services' exports, subtitles and
        plain transcripts. Text files may be gzipped. Or one DataFrame, or anything else that
        `as_corpus` takes.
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
    return understand(*paths, **options)[0]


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
    return read(data, **options)


def read_like(model: Corpus, data: Any, **options: Any) -> Corpus:
    """Make a corpus whose utterances are cut as another's were, unless the options say how."""
    cut = {"split_sentences": model.split_sentences, "join_fragments": model.join_fragments}
    if not isinstance(data, Corpus):
        return read(data, **cut | options)
    corpus = read(data, **options)
    has_cues = {"start", "end"} <= set(corpus.table)
    if has_cues and model.join_fragments and not corpus.join_fragments:
        raise InputError(
            "The fit joined subtitles' fragments: read these with join_fragments=True."
        )
    return split_corpus(corpus) if model.split_sentences and not corpus.split_sentences else corpus


def understand(*inputs: Any, **options: Any) -> tuple[Corpus, list[Source]]:
    """Read as `read` does, and return with the corpus the sources that it was made of."""
    settings, notes = ReadOptions.from_keywords(options), Notes()
    data = _listed(inputs[0] if len(inputs) == 1 else inputs)
    if isinstance(data, Corpus):
        if settings != ReadOptions():
            raise InputError("This corpus is already read: give the input options to dialact.read.")
        return data, []
    index = None
    if not inputs or _are_paths(data):
        files = find_files(data, settings, notes)
        whole = str(files[0]) if len(files) == 1 else "The input"
        sources = read_files(files, settings, notes)
    else:
        if isinstance(data, pd.DataFrame):
            table = read_frame("The DataFrame", data, settings, HeaderNames.of(settings), notes)
            index = data.index if settings.query is None else None
        else:
            table = read_document("The list", data, "item", settings, notes)
        source = make_source("1", table, settings, notes)
        whole, sources = table.source, [source] if source else []
    sources = speech_of(whole, sources, settings, notes)
    corpus = join(sources, settings, notes, index)
    return split_corpus(corpus) if settings.split_sentences else corpus, sources


def _listed(data: Any) -> Any:
    """Return a corpus, a frame or a mapping as it is, and anything else as a list."""
    if isinstance(data, Corpus | pd.DataFrame | Mapping):
        return data
    if isinstance(data, str | os.PathLike):
        return [Path(data) if data else data]
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(
            f"Cannot read dialogues from the type {type(data).__name__}. Pass a path, a DataFrame "
            "or a list of dialogues."
        )
    return list(data)


def _are_paths(data: Any) -> bool:
    if not (isinstance(data, list) and data):
        return False
    if not all(isinstance(item, str | os.PathLike) for item in data):
        return False
    first = data[0]
    if not isinstance(first, str) or not first or "*" in first or "/" in first:
        return True
    if not (os.path.exists(first) or format_of(Path(first))):  # noqa: PTH110 (takes any text)
        raise InputError(
            f"No file or folder matches {quote(first)}. For utterances, pass a list of dialogues, "
            "each a list of strings: [['Hello', 'Hi'], ...]."
        )
    return True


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
    tables = list(read_file(File(path), path.stem, settings, expected, Notes()).values())
    if len(tables) > 1:
        raise InputError(
            f"{path} has {len(tables)} sheets with such a table. Name one with --sheet."
        )
    if not len(tables[0]):
        raise InputError(f"{path} has no rows.")
    columns = {name: text_column(values) for name, values in tables[0].columns.items()}
    return pd.DataFrame(columns, dtype=object)
