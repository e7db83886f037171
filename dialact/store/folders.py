"""A result's folder: its files, how they are replaced, and the checkpoint of a run under way."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dialact.files import PathLike, write_json, write_text
from dialact.models.errors import InputError
from dialact.outputs import (
    CHECKPOINT,
    FIT,
    REPORT,
    RESULT_FILES,
    Report,
    check_writable,
    refuse_inputs,
)
from dialact.pipeline.grouping import EditedActs
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.summary import summarise_fit
from dialact.pipeline.view import FitView
from dialact.store import records
from dialact.store.archive import read_archive, write_archive
from dialact.store.lock import locked
from dialact.store.posterior import write_posterior
from dialact.store.staging import recover, replacing_together
from dialact.store.values import Record
from dialact.tables import write_table


def check_free(directory: PathLike, *, inputs: Sequence[PathLike] = (), overwrite: bool) -> None:
    """Raise unless a result can go in this folder. Call it before the work starts."""
    folder = Path(directory)
    recover(folder)
    for path in (folder / name for name in RESULT_FILES):
        check_writable(path)
        if path.exists() and not overwrite:
            raise InputError(
                f"{folder} already holds {path.name}. Choose another folder, or pass --overwrite."
            )
    refuse_inputs((folder / name for name in RESULT_FILES), inputs)


def write_result(fit: FitView, directory: PathLike, *, overwrite: bool, report: Report) -> None:
    """Replace all of a folder's result or, if anything fails, none of it."""
    folder = Path(directory)
    with locked(folder):
        check_free(folder, overwrite=overwrite)
        summary, page = summarise_fit(fit), None
        if report:
            from dialact.report import page_for

            page = page_for(fit, report, folder / REPORT)
        # An earlier fit's report would be wrong for this one. Any other page is the user's own.
        spared = None if page or (folder / FIT).exists() else REPORT
        with replacing_together(folder, [name for name in RESULT_FILES if name != spared]) as aside:
            write_archive(records.fit_record(fit), aside / FIT)
            write_table(fit.assignments, aside / "assignments.csv")
            write_posterior(fit, aside / "posterior.nc")
            write_json(summary, aside / "summary.json")
            if page is not None:
                write_text(page, aside / REPORT)


def read_result(directory: PathLike) -> Record:
    """Return the fields of the `Fit` in a folder."""
    path = Path(directory)
    if not path.is_file():
        recover(path)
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
        self.latest = Inference()

    def __call__(self, inference: Inference) -> None:
        """Save the run so far, if that is due."""
        self.latest = inference
        if (start := time.monotonic()) >= self.due:
            self.write(inference)
            end = time.monotonic()
            self.due = end + max(self.seconds, 20 * (end - start))

    def write(self, inference: Inference) -> None:
        """Save the run so far."""
        write_archive(records.progress_record(self.problem, inference, self.edited), self.path)

    def remove(self) -> None:
        """Delete the checkpoint of a run whose result is saved."""
        self.path.unlink(missing_ok=True)

    def has_draws(self) -> bool:
        """Tell whether the run has drawn anything yet."""
        run = self.latest.run
        return run is not None and any(chain.num_sweeps for chain in run.chains)

    @contextmanager
    def after_any_failure(self) -> Iterator[None]:
        """Save the draws if the block fails: on a second Ctrl-C, or when the workers die."""
        try:
            yield
        except BaseException:
            if self.has_draws():
                with suppress(OSError):  # The first failure is the one to report.
                    self.write(self.latest)
            raise
