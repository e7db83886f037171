"""Independent jobs on threads, on any `concurrent.futures.Executor`, or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from tqdm import tqdm

from dialact.models.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")

ExecutorLike: TypeAlias = "Executor | Client | str | int | None"
"""An executor, a Dask client or scheduler address, a number of threads, or None for all cores."""


@dataclass(frozen=True)
class Workers(Generic[Shared]):
    """An executor whose jobs all read one shared value.

    Attributes
    ----------
    fetch
        Returns the shared value, in whichever process calls it.
    local
        Whether jobs run in this process, so that nothing is pickled.
    slots
        How many jobs run at once, where that is known.
    """

    executor: Executor
    fetch: Callable[[], Shared]
    local: bool
    slots: int | None = None

    def submit(self, function: Callable[[Shared, Job], Result], job: Job) -> Future[Result]:
        """Start ``function(shared, job)``."""
        # Dask rewrites containers among a task's arguments, but leaves a partial alone.
        return self.executor.submit(partial(_call, function, self.fetch, job))


def num_cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def check_executor(executor: ExecutorLike) -> None:
    """Refuse an executor that cannot be opened."""
    if isinstance(executor, int) and executor < 1:
        raise InputError(f"The number of threads must be at least 1, not {executor}.")
    if isinstance(executor, str) and find_spec("distributed") is None:
        raise InputError(
            "A scheduler needs Dask, which comes with dialact's 'dask' extra: in dialact's source "
            "folder, run pip install '.[dask]'"
        )


@contextmanager
def open_workers(executor: ExecutorLike, shared: Shared) -> Iterator[Workers[Shared]]:
    """Make `shared` available to an executor's jobs. Only what is opened here is closed here."""
    check_executor(executor)
    fetch = partial(_identity, shared)
    if isinstance(executor, Executor):
        yield Workers(executor, fetch, local=isinstance(executor, ThreadPoolExecutor))
    elif executor is None or isinstance(executor, int):
        threads = num_cores() if executor is None else executor
        pool = ThreadPoolExecutor(threads) if threads > 1 else _CallingThread()
        wait = True
        try:
            yield Workers(pool, fetch, local=True, slots=threads)
        except KeyboardInterrupt:
            # A job that is compiling can take many seconds, and nobody wants its result.
            wait = False
            raise
        finally:
            pool.shutdown(wait, cancel_futures=True)
    else:
        from dialact.inference.running.dask import open_cluster

        with open_cluster(executor, shared) as (cluster, fetch_on_worker):
            yield Workers(cluster, fetch_on_worker, local=False)


def run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    *,
    executor: ExecutorLike = None,
    progress: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """Call ``function(shared, job)`` for each job, and yield its index and result as it ends.

    `shared` travels once to each Dask worker. `progress` is the title of a progress bar.
    """
    with open_workers(executor, shared) as workers, progress_bar(progress, len(jobs), "job") as bar:
        if workers.slots == 1:
            for index, job in enumerate(jobs):
                yield index, function(shared, job)
                bar.update()
            return
        indices = {workers.submit(function, job): index for index, job in enumerate(jobs)}
        try:
            for future in as_completed(indices):
                yield indices.pop(future), future.result()
                bar.update()
        finally:
            for future in indices:
                future.cancel()


def progress_bar(title: str | None, total: int, unit: str, done: int = 0) -> tqdm:
    """Return a bar that shows only if it has a title and someone is watching."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    quiet = title is None or not watched
    return tqdm(desc=title, total=total, initial=done, unit=unit, leave=False, disable=quiet)


class _CallingThread(Executor):
    """Runs each job as it is submitted."""

    def submit(self, function: Callable[..., Result], /, *args: Any, **kw: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kw))
        return future


def _identity(value: Shared) -> Shared:
    return value


def _call(
    function: Callable[[Shared, Job], Result], fetch: Callable[[], Shared], job: Job
) -> Result:
    return function(fetch(), job)
