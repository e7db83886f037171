"""Open a saved fit, or carry on an unfinished one."""

from dataclasses import replace
from pathlib import Path

from dialact.destination import Destination
from dialact.files import PathLike
from dialact.inference.running.executors import ExecutorLike
from dialact.models.errors import InputError
from dialact.outputs import CHECKPOINT, CHECKPOINT_SECONDS, FIT, Report
from dialact.pipeline.methods import Execution, Inference, lengthened
from dialact.pipeline.problem import Problem
from dialact.result import Fit
from dialact.store import folders
from dialact.store.lock import locked
from dialact.store.staging import recover


def load(directory: PathLike) -> Fit:
    """Open the fit that was saved in a folder."""
    return Fit(**folders.read_result(directory))


def resume(
    directory: PathLike,
    sweeps: int | None = None,
    *,
    overwrite: bool = False,
    report: Report = True,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    executor: ExecutorLike = None,
    progress: bool = True,
) -> Fit:
    """Carry on the run in a folder to the draws of an unbroken one, and save the result there.

    The run may have been killed or interrupted. With `sweeps`, the new length of each chain, it
    may also have finished. `overwrite` lets an unfinished run replace the result of another.
    """
    with locked(directory):
        recover(Path(directory))
        checkpoint, extends = folders.read_checkpoint(directory), False
        if checkpoint is None:
            saved, extends = load(directory), True
            if sweeps is None:
                _check_unfinished(saved, directory)
            checkpoint = saved.problem, saved.solution.inference, saved.edited_acts
        elif Path(directory, FIT).exists():
            saved = load(directory)
            if extends := _continues(saved, *checkpoint[:2]):
                # Acts may have been named, and labels taught, since the checkpoint was written.
                problem = replace(saved.problem, settings=checkpoint[0].settings)
                checkpoint = problem, checkpoint[1], saved.edited_acts
            elif not overwrite:
                raise InputError(
                    f"{directory} holds a result, and an unfinished run that was started to "
                    f"replace it. To keep the result, delete {Path(directory, CHECKPOINT)}. To "
                    "finish that run in its place, pass --overwrite."
                )
        problem, inference, edited = checkpoint
        destination = Destination(
            directory, report, checkpoint_seconds, overwrite=True, extends=extends
        )
        problem = lengthened(problem, inference, sweeps)
        return destination.run(problem, inference, edited, Execution(executor, progress))


def _check_unfinished(saved: Fit, directory: PathLike) -> None:
    if saved.solution.inference.run is not None and not saved.interrupted:
        raise InputError(
            f"The run in {directory} has finished its {saved.settings.sweeps:,} sweeps. "
            "To extend it, give a larger --sweeps."
        )


def _continues(saved: Fit, problem: Problem, inference: Inference) -> bool:
    """Tell whether a checkpoint is of the saved fit's own run, and at least as long."""
    before, after = saved.solution.inference.run, inference.run
    as_long = replace(problem, settings=replace(problem.settings, sweeps=saved.settings.sweeps))
    return (
        before is not None
        and after is not None
        and (before.num_sweeps <= after.num_sweeps or before.annealing != after.annealing)
        and saved.settings.sweeps <= problem.settings.sweeps
        and saved.problem.has_same_draws(as_long)
        and saved.problem.corpus.table.equals(problem.corpus.table)
    )
