"""Reading many files: exports that span several, and all the unreadable ones told at once."""

import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from dialact.models.errors import InputError
from dialact.readers.assembly.joining import RESERVED_COLUMNS
from dialact.readers.assembly.sources import Source, make_source
from dialact.readers.columns import HeaderNames
from dialact.readers.files import File
from dialact.readers.folders import short_names
from dialact.readers.formats import messenger, slack, whisper
from dialact.readers.notes import Notes, abridge
from dialact.readers.options import ReadOptions
from dialact.readers.recognition import read_file
from dialact.readers.table import Table, check_size, stack

SPANS_FILES = (slack.NAME, messenger.NAME)
"""The formats in which the files of one folder are pieces of the same dialogues."""
MOST_CAUSES = 20
"""How many unreadable files are told with their cause. The others are only named."""


def read_files(files: list[File], options: ReadOptions, notes: Notes) -> list[Source]:
    """Read each file that can be read, and then tell those that cannot."""
    expected = HeaderNames.of(options)
    sources: list[Source] = []
    pieces: dict[tuple[Path, str], list[Table]] = {}
    failures: dict[File, InputError] = {}
    transcribed: set[Path] = set()
    workspaces, num_rows = slack.Workspaces(), 0
    for file, name in zip(_opened(files), short_names(files), strict=True):
        if file.path.suffix in whisper.OTHER_ENDINGS and file.path.with_suffix("") in transcribed:
            notes.say("Passed over the other forms of a transcript in Whisper's JSON", str(file))
            continue
        own_notes = Notes()  # A file that fails leaves none.
        try:
            tables = read_file(file, name, options, expected, own_notes)
            if len(files) > 1 and any(map(_is_result, tables.values())):
                notes.say("Passed over dialact's own results", str(file))
                continue
            if name in tables and tables[name].format == slack.NAME:
                tables[name] = workspaces.with_names(tables[name], file)
            made = [
                make_source(short, table, options, own_notes)
                for short, table in tables.items()
                if table.format not in SPANS_FILES
            ]
        except InputError as error:
            failures[file] = error.with_traceback(None)
            continue
        notes.add(own_notes)
        sources += filter(None, made)
        if made and not any(made):
            notes.say("Found no utterances in part of the input", str(file))
        for table in tables.values():
            num_rows += len(table)
            if table.format in SPANS_FILES and len(table):
                pieces.setdefault((file.path.parent, table.format), []).append(table)
            elif table.format == whisper.NAME and file.path.suffix == ".json":
                transcribed.add(file.path.with_suffix(""))
        check_size(str(file), num_rows)
    _report(failures, len(files), options, notes)
    for (folder, _), found in pieces.items():
        sources += filter(None, [make_source(folder.name, _joined(folder, found), options, notes)])
    return sources


def _is_result(table: Table) -> bool:
    """Whether dialact wrote this. The folder's walk can tell that of a CSV file, but no other."""
    return tuple(table.columns)[: len(RESERVED_COLUMNS)] == RESERVED_COLUMNS


def _opened(files: list[File]) -> Iterator[File]:
    """Yield the files, with each archive open while its members are read."""
    for archive, members in groupby(files, lambda file: file.archive):
        with zipfile.ZipFile(archive) if archive else nullcontext() as opened:
            yield from (replace(file, opened=opened) for file in members)


def _joined(folder: Path, tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    columns = stack([table.columns for table in tables])
    places = np.arange(1, sum(map(len, tables)) + 1)
    return replace(tables[0], source=str(folder), columns=columns, places=places, unit="message")


def _report(
    failures: dict[File, InputError], num_files: int, options: ReadOptions, notes: Notes
) -> None:
    """Refuse the input with every file that cannot be read, unless they are to be skipped."""
    if num_files == len(failures) == 1:
        raise next(iter(failures.values()))
    if options.skip_unreadable and len(failures) < num_files:
        if failures:
            names = abridge(list(map(str, failures)), 100)
            notes.say(f"Skipped the files that cannot be read, {len(failures):,} in all: {names}")
    elif failures:
        causes = [f"({at}) {error}" for at, error in enumerate(failures.values(), 1)][:MOST_CAUSES]
        if others := list(map(str, failures))[MOST_CAUSES:]:
            causes.append(f"The others are {abridge(others, 500)}.")
        skip = " Pass --skip-unreadable to go on without them." * (len(failures) < num_files)
        raise InputError(
            f"{len(failures):,} of {num_files:,} files cannot be read.{skip} {' '.join(causes)}"
        )
