"""Several files of a folder replaced as one, so that old and new ones are never mixed.

The new files are written in a hidden folder. Then every old file moves out, and only then do the
new ones move in. The name of the folder that receives the old files says which of those two steps
is under way, so that after a kill the first can be undone or the second finished.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dialact.files import PathLike, naming_failures
from dialact.interrupts import must_unwind
from dialact.models.errors import InputError
from dialact.outputs import CHECKPOINT, check_writable
from dialact.store.lock import locked

STAGING = ".partial-save"
_NEW, _LEAVING, _LEFT = "new", "leaving", "left"


@contextmanager
def replacing_together(directory: PathLike, names: Sequence[str]) -> Iterator[Path]:
    """Yield a folder to write in. If the block succeeds, its files replace all those of `names`."""
    folder = Path(directory)
    with locked(folder), must_unwind():
        recover(folder)
        for name in names:
            check_writable(folder / name)
        new = folder / STAGING / _NEW
        try:
            with naming_failures(folder):
                new.mkdir(parents=True)
            try:
                yield new
                _swap(folder, names)
            except OSError as error:
                name = Path(error.filename or "").name
                with naming_failures(folder / name if name in names else folder):
                    raise
        finally:
            _settle(folder)


def recover(folder: Path) -> None:
    """Clear up after a command that was killed while it saved, unless one is at work there."""
    if any(folder.glob(".partial-*")):
        with suppress(InputError, OSError), locked(folder):
            _settle(folder)
            for leftover in folder.glob(".partial-*"):
                if leftover.is_dir():
                    shutil.rmtree(leftover)
                elif leftover.name.endswith(CHECKPOINT):
                    leftover.unlink()


def _swap(folder: Path, names: Sequence[str]) -> None:
    new, leaving, left = (folder / STAGING / step for step in (_NEW, _LEAVING, _LEFT))
    written = [path.name for path in new.iterdir()]
    leaving.mkdir()
    # The first name is the file that others read, so it is away for the shortest time.
    _move(reversed(names), folder, leaving)
    leaving.replace(left)
    try:
        _move((name for name in names if name in written), new, folder)
    except OSError:
        _move(written, folder, new)
        left.replace(leaving)
        raise


def _settle(folder: Path) -> None:
    """Leave either all the old files or all the new ones, and no hidden folder."""
    staging = folder / STAGING
    source = staging / (_NEW if (staging / _LEFT).exists() else _LEAVING)
    _move([path.name for path in source.glob("*")], source, folder)
    shutil.rmtree(staging, ignore_errors=True)


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if os.path.lexists(source / name):
            (source / name).replace(target / name)
