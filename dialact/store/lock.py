"""One command at a time changes a folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from dialact.files import PathLike
from dialact.interrupts import must_unwind
from dialact.models.errors import InputError
from dialact.outputs import check_writable

LOCK = ".dialact.lock"


@contextmanager
def locked(directory: PathLike) -> Iterator[None]:
    """Keep other processes and threads from changing a folder, or refuse if one already is.

    Hold it from before a fit is read until its successor is saved. A thread may take its own lock
    again, and the system releases that of a process that dies. A folder that was made for the
    lock, and is still empty, is removed with it.
    """
    from filelock import FileLock, Timeout

    folder = Path(directory).resolve()
    check_writable(Path(directory, LOCK))
    made = list(takewhile(lambda path: not path.exists(), (folder, *folder.parents)))
    lock = FileLock(folder / LOCK, blocking=False, is_singleton=True)
    with ExitStack() as held:
        try:
            held.enter_context(lock)
        except Timeout:
            raise InputError(
                f"Another dialact command is working in {directory}. Wait for it to finish, or "
                "choose another folder."
            ) from None
        if lock.lock_counter == 1:
            remove = held.callback(partial(_remove, folder / LOCK, made))
            held.enter_context(must_unwind(otherwise=remove))
        yield


def _remove(file: Path, folders: list[Path]) -> None:
    # Whoever has opened the file meanwhile finds, on locking it, that it is gone and makes another.
    with suppress(OSError):
        file.unlink()
        for folder in folders:
            folder.rmdir()
