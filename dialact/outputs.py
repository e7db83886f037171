"""Which files a command may write: never one of its inputs, and never a part of a saved fit."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

from dialact import readers
from dialact.files import PathLike
from dialact.models.errors import InputError

FIT, CHECKPOINT, REPORT = "fit.npz", "checkpoint.npz", "report.html"
RESULT_FILES = (FIT, "assignments.csv", "posterior.nc", REPORT, "summary.json")
"""All that a result consists of. No other file in its folder is ever touched."""

Report: TypeAlias = bool | Literal["no-text"]
"""Whether to write the report, or to write one that has none of the corpus's text."""

CHECKPOINT_SECONDS = 30.0
"""How often a run with a folder saves its draws there, by default."""


def check_output(*paths: PathLike, inputs: Iterable[PathLike | None] = (), overwrite: bool) -> None:
    """Raise unless each file may be written. Call it before the work starts.

    Parameters
    ----------
    inputs
        The files, folders and globs that are read, with None for any that was not given. A fit's
        folder need not be among them, since its files are always safe.
    overwrite
        Whether a file may be replaced that is neither an input nor a part of a fit.
    """
    refuse_inputs(paths, inputs)
    for path in map(Path, paths):
        check_writable(path)
        real = path.resolve()
        # A fit's own file opens under any name, so a renamed one is known by its suffix.
        is_archive = real.suffix.lower() == Path(FIT).suffix
        if is_archive or (real.name.lower() in RESULT_FILES and _holds_fit(real.parent)):
            raise InputError(f"{path} is the name of a saved fit's file. Choose another.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Pass --overwrite to replace it.")


def check_writable(path: Path) -> None:
    """Raise unless a file can be made at this path, with any folders that it lacks."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
    existing = next(folder for folder in path.absolute().parents if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {path.parent}: {existing} is not a writable folder.")


def refuse_inputs(paths: Iterable[PathLike], inputs: Iterable[PathLike | None]) -> None:
    """Raise if any of these files is read from the `inputs`, under whatever name."""
    existing = [path for path in map(Path, paths) if path.exists()]
    for source in filter(None, inputs if existing else ()):
        try:
            files = [Path(source)] if Path(source).is_file() else readers.input_files(source)
        except (InputError, OSError):
            continue  # Reading it will say what is wrong.
        for path in existing:
            if any(map(path.samefile, files)):
                raise InputError(
                    f"{path} is among the inputs, so it is never replaced. Write elsewhere."
                )


def _holds_fit(folder: Path) -> bool:
    return (folder / FIT).exists() or (folder / CHECKPOINT).exists()
