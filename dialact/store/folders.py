"""A result's folder: its files, how they are replaced, and the checkpoint of a run under way."""

import os
import tempfile
import time
from pathlib import Path

from dialact.files import PathLike, remove_with_leftovers, write_json, write_text
from dialact.models.errors import InputError
from dialact.outputs import CHECKPOINT as CHECKPOINT
from dialact.outputs import FIT, REPORT, RESULT_FILES
from dialact.pipeline.grouping import EditedActs
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.summary import summarise_fit
from dialact.pipeline.view import FitView
from dialact.store import records
from dialact.store.archive import read_archive, write_archive
from dialact.store.values import Record
from dialact.tables import write_table


def check_free(directory: PathLike, *, overwrite: bool) -> None:
    """Raise unless a result can go in this folder. Call it before the work starts."""
    folder = Path(directory)
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder.")
    for path in (folder / name for name in RESULT_FILES):
        if path.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder.")
        if path.exists() and not overwrite:
            raise InputError(
                f"{folder} already holds {path.name}. Choose another folder, or pass --overwrite."
            )


def write_result(fit: FitView, directory: PathLike, *, overwrite: bool, report: bool) -> None:
    """Write every file aside, and move them in only when all are complete."""
    folder = Path(directory)
    check_free(folder, overwrite=overwrite)
    summary, idata, page = summarise_fit(fit), fit.idata, None
    if report:
        from dialact.report import render

        page = render(fit)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
        aside = Path(temporary)
        write_archive(records.fit_record(fit), aside / FIT)
        write_table(fit.assignments, aside / "assignments.csv")
        idata.to_netcdf(aside / "posterior.nc", engine="h5netcdf")
        write_json(summary, aside / "summary.json")
        if page is not None:
            write_text(page, aside / REPORT)
        try:
            _move_in(aside, folder)
        except KeyboardInterrupt:
            _move_in(aside, folder)
            raise


def _move_in(aside: Path, folder: Path) -> None:
    if (aside / FIT).exists() and (folder / FIT).exists():
        # The earlier fit's report would be wrong for this one, even if this one has none.
        (folder / REPORT).unlink(missing_ok=True)
    for name in RESULT_FILES:
        if (aside / name).exists():
            (aside / name).replace(folder / name)


def read_result(directory: PathLike) -> Record:
    """Return the fields of the `Fit` in a folder."""
    path = Path(directory)
    if not path.is_file():
        if not (path / FIT).exists() and (path / CHECKPOINT).exists():
            raise InputError(f"The run in {path} is unfinished. Run: dialact resume {path}")
        if not (path / FIT).exists():
            raise InputError(f"There is no saved fit in {path}: it has no {FIT}.")
        path /= FIT
    with read_archive(path) as record:
        return records.read_fit(record)


def read_checkpoint(directory: PathLike) -> tuple[Problem, Inference, EditedActs | None] | None:
    """Return the unfinished run in a folder, if there is one."""
    path = Path(directory) / CHECKPOINT
    if not path.exists():
        return None
    with read_archive(path) as record:
        return records.read_progress(record)


class Checkpoints:
    """Saves a run every so many seconds, but spends at most a twentieth of the time on it."""

    def __init__(
        self, directory: PathLike, seconds: float, problem: Problem, edited: EditedActs | None
    ) -> None:
        self.path = Path(directory) / CHECKPOINT
        self.seconds, self.problem, self.edited = seconds, problem, edited
        self.due = time.monotonic() + seconds

    def __call__(self, inference: Inference) -> None:
        """Save the run so far, if that is due."""
        if (start := time.monotonic()) >= self.due:
            self.write(inference)
            end = time.monotonic()
            self.due = end + max(self.seconds, 20 * (end - start))

    def write(self, inference: Inference) -> None:
        """Save the run so far."""
        write_archive(records.progress_record(self.problem, inference, self.edited), self.path)

    def remove(self) -> None:
        """Delete the checkpoint, and any that a killed run left half-written."""
        remove_with_leftovers(self.path)
