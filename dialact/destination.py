"""A run with a folder: it checkpoints there, and loses neither its draws nor an earlier result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from dialact.files import PathLike
from dialact.interrupts import must_unwind
from dialact.models.errors import InputError
from dialact.outputs import FIT, Report
from dialact.pipeline.grouping import EditedActs
from dialact.pipeline.methods import Execution, Inference, infer
from dialact.pipeline.preloading import needed_to_save
from dialact.pipeline.problem import Problem
from dialact.result import Fit
from dialact.store import folders
from dialact.store.lock import locked


@dataclass(frozen=True)
class Destination:
    """The folder that a run's result goes in. One that cannot take it is refused at once.

    Attributes
    ----------
    extends
        Whether the run carries on from the result in the folder.
    """

    directory: PathLike
    report: Report
    checkpoint_seconds: float
    overwrite: bool
    extends: bool = False

    def __post_init__(self) -> None:
        if not self.checkpoint_seconds >= 0:
            raise InputError(
                f"checkpoint_seconds must be 0 or more, not {self.checkpoint_seconds}."
            )
        folders.check_free(self.directory, overwrite=self.overwrite)

    @contextmanager
    def claimed(self, source: object) -> Iterator[None]:
        """Keep other commands out of the folder while `source`, the input, is read and fitted."""
        sources = source if isinstance(source, list | tuple) else [source]
        inputs = [path for path in sources if isinstance(path, str | os.PathLike)]
        with locked(self.directory):
            folders.check_free(self.directory, inputs=inputs, overwrite=self.overwrite)
            yield

    def earlier_attempt(self, problem: Problem) -> Inference | None:
        """Return how far the same run got before it was killed, and protect any other run."""
        try:
            checkpoint = folders.read_checkpoint(self.directory)
        except InputError:
            if not self.overwrite:
                raise
            return None
        if checkpoint is not None and checkpoint[0].has_same_draws(problem):
            return checkpoint[1]
        if checkpoint is not None and not self.overwrite:
            raise InputError(
                f"{self.directory} holds an unfinished run of other data or settings. Finish it "
                f"with 'dialact resume {self.directory}', or pass --overwrite."
            )
        return None

    def run(
        self,
        problem: Problem,
        earlier: Inference | None,
        edited: EditedActs | None,
        execution: Execution,
    ) -> Fit:
        """Carry the problem's inference on from `earlier`, and save the result."""
        checkpoints = folders.Checkpoints(self.directory, self.checkpoint_seconds, problem, edited)
        preload = needed_to_save(
            scores=problem.corpus.label_column is not None, report=bool(self.report)
        )
        execution = replace(execution, on_progress=checkpoints, preload=preload)
        on_cluster = isinstance(execution.executor, str)  # Its workers hold the data until told.
        with (
            locked(self.directory),
            must_unwind(when=lambda: on_cluster or checkpoints.has_draws()),
            checkpoints.after_any_failure(),
        ):
            inference = checkpoints.latest = infer(problem, earlier, execution)
            result = Fit.of(problem, inference, edited)
            if result.interrupted and self._holds_better_result(inference):
                checkpoints.write(inference)
            else:
                folders.write_result(
                    result, self.directory, overwrite=self.overwrite, report=self.report
                )
                checkpoints.remove()
        return result

    def _holds_better_result(self, unfinished: Inference) -> bool:
        """Tell whether the folder's result is another's, or one whose chains have begun again.

        Ctrl-C is also how people take back an --overwrite that they did not mean.
        """
        if not Path(self.directory, FIT).exists():
            return False
        if not self.extends or unfinished.run is None:
            return True
        saved = Fit(**folders.read_result(self.directory)).solution.inference.run
        return saved is None or saved.annealing != unfinished.run.annealing
