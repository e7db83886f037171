"""Open a saved fit, or carry on an unfinished one."""

from dialact.destination import Destination
from dialact.files import PathLike
from dialact.inference.running.executors import ExecutorLike
from dialact.models.errors import InputError
from dialact.pipeline.methods import Execution, lengthened
from dialact.pipeline.settings import CHECKPOINT_SECONDS
from dialact.result import Fit
from dialact.store import folders


def load(directory: PathLike) -> Fit:
    """Open the fit that was saved in a folder."""
    return Fit(**folders.read_result(directory))


def resume(
    directory: PathLike,
    sweeps: int | None = None,
    *,
    report: bool = True,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    executor: ExecutorLike = None,
    progress: bool = True,
) -> Fit:
    """Carry on the run in a folder to the draws of an unbroken one, and save the result there.

    The run may have been killed or interrupted. With `sweeps`, the new length of each chain, it
    may also have finished.
    """
    checkpoint = folders.read_checkpoint(directory)
    destination = Destination(
        directory, report, checkpoint_seconds, overwrite=True, extends=checkpoint is None
    )
    if checkpoint is None:
        saved = load(directory)
        checkpoint = saved.problem, saved.solution.inference, saved.edited_acts
        if sweeps is None and saved.solution.inference.run is not None and not saved.interrupted:
            raise InputError(
                f"The run in {directory} has finished its {saved.settings.sweeps:,} sweeps. "
                "To extend it, give a larger --sweeps."
            )
    problem, inference, edited = checkpoint
    problem = lengthened(problem, inference, sweeps)
    return destination.run(problem, inference, edited, Execution(executor, progress))
