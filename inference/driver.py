"""Runs several chains of any `Kernel`, to the same draws on any executor."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from dialact.inference.draws import Draws
from dialact.inference.kernel import Kernel
from dialact.inference.running.chains import Chain, Run
from dialact.inference.running.executors import ExecutorLike, Workers, open_workers, progress_bar
from dialact.inference.running.segments import LiveState, Segment, run_segment
from dialact.models.errors import InputError

LOCAL_SEGMENT = (0.2, 1)
"""The least seconds and sweeps of a job on a thread: short, so that Ctrl-C is answered at once."""

REMOTE_SEGMENT = (2.0, 16)
"""The same in another process, where a job first restores its state, at the cost of a sweep."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during sampling. `run` holds what was drawn."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def run_chains(
    kernel: Kernel[Any],
    *,
    num_sweeps: int,
    num_chains: int = 4,
    num_warmup: int | None = None,
    seed: int = 0,
    executor: ExecutorLike = None,
    progress: bool = False,
) -> Draws:
    """Run chains from their start, and return their draws.

    Parameters
    ----------
    num_sweeps
        The sweeps of each chain, warm-up included.
    num_warmup
        How many of them are warm-up. The default is half.
    executor
        Where the chains run: by default on threads, one a core. It never changes the draws.
    """
    if num_chains < 1 or num_sweeps < 1:
        raise InputError("A run needs at least one chain and one sweep.")
    if num_warmup is not None and not 0 <= num_warmup < num_sweeps:
        raise InputError(f"The warm-up must be 0 to {num_sweeps - 1} sweeps, not {num_warmup}.")
    run = Run.start(num_chains, seed, num_sweeps // 2 if num_warmup is None else num_warmup)
    return advance(kernel, run, num_sweeps, executor=executor, progress=progress).draws()


def advance(
    kernel: Kernel[Any],
    run: Run,
    num_sweeps: int,
    *,
    executor: ExecutorLike = None,
    progress: bool = False,
    on_progress: Callable[[Run], None] | None = None,
) -> Run:
    """Carry a run on until every chain has `num_sweeps` sweeps.

    `on_progress` is called in this thread after each job, while the next ones run.

    Raises
    ------
    Interrupted
        On Ctrl-C, with the run as far as it got.
    """
    schedule = _Schedule(run, num_sweeps)
    title, total = "Sampling" if progress else None, num_sweeps * len(run.chains)
    try:
        with (
            open_workers(executor, kernel) as workers,
            progress_bar(title, total, "sweep", schedule.sweeps_done) as bar,
        ):
            try:
                schedule.fill(workers)
                while schedule.running:
                    # Without a timeout, the wait cannot be interrupted on Windows.
                    for future in wait(schedule.running, 1, FIRST_COMPLETED).done:
                        schedule.collect(future)
                    schedule.fill(workers)
                    bar.update(schedule.sweeps_done - bar.n)
                    if on_progress is not None:
                        on_progress(schedule.run)
            finally:
                for future in schedule.running:
                    future.cancel()
    except KeyboardInterrupt:
        for future in list(schedule.running):
            if future.done() and not future.cancelled() and future.exception() is None:
                schedule.collect(future)
        raise Interrupted(schedule.run) from None
    return schedule.run


class _Schedule:
    """Hands out segments, to the chains furthest behind first, so that all end together."""

    def __init__(self, run: Run, num_sweeps: int) -> None:
        self.run = run
        self.num_sweeps = num_sweeps
        self.running: dict[Future[tuple[Chain, LiveState]], int] = {}
        self._live: dict[int, LiveState] = {}

    @property
    def sweeps_done(self) -> int:
        return sum(chain.num_sweeps for chain in self.run.chains)

    @property
    def _min_sweeps(self) -> int:
        """The earliest that the run can end with draws."""
        return self.run.num_sweeps if self.run.num_warmup is None else self.num_sweeps

    def fill(self, workers: Workers[Kernel[Any]]) -> None:
        """Start a segment for every free slot."""
        chains, busy = self.run.chains, set(self.running.values())
        waiting = sorted(
            (chain.num_sweeps, index)
            for index, chain in enumerate(chains)
            if chain.num_sweeps < self.num_sweeps and index not in busy
        )
        seconds, at_least = LOCAL_SEGMENT if workers.local else REMOTE_SEGMENT
        for done, index in waiting[: (workers.slots or len(chains)) - len(busy)]:
            segment = Segment(
                seed=self.run.seed,
                chain=index,
                sweeps=range(done, self.num_sweeps),
                snapshot=chains[index].snapshot,
                live=self._live.pop(index, LiveState()),
                seconds=seconds,
                at_least=at_least,
                min_sweeps=self._min_sweeps,
                num_warmup=self.run.num_warmup,
            )
            self.running[workers.submit(run_segment, segment)] = index

    def collect(self, future: Future[tuple[Chain, LiveState]]) -> None:
        """Add a finished segment to its chain."""
        index = self.running.pop(future)
        stretch, live = future.result()
        chains = list(self.run.chains)
        chains[index] = chains[index].followed_by(stretch, self._min_sweeps, self.run.num_warmup)
        self.run = replace(self.run, chains=tuple(chains))
        if chains[index].num_sweeps < self.num_sweeps:
            self._live[index] = live
