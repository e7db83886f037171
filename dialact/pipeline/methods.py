"""From a problem to its draws, by whichever method its settings name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dialact.inference.catalogue import METHODS, Job
from dialact.inference.draws import Draws
from dialact.inference.driver import Interrupted, advance
from dialact.inference.kernel import Kernel
from dialact.inference.running.chains import Run
from dialact.inference.running.executors import ExecutorLike, check_executor
from dialact.inference.truncated.level import DEFAULT_TRUNCATION, with_room
from dialact.models.errors import InputError
from dialact.pipeline.preloading import importing
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import whole_number


@dataclass(frozen=True, eq=False)
class Inference:
    """What a method has produced so far.

    Attributes
    ----------
    run
        The chains, ready to carry on. None for the variational methods.
    truncation
        The truncation level in use, for the methods that have one.
    variational
        The variational methods' draws from their approximation.
    details
        What else the method has to say, for ``summary.json``.
    """

    run: Run | None = None
    truncation: int | None = None
    variational: Draws | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def draws(self) -> Draws:
        """Return the draws."""
        if self.run is not None:
            return self.run.draws()
        assert self.variational is not None
        return self.variational


@dataclass(frozen=True)
class Execution:
    """Where and how visibly to work, and what to import meanwhile. The draws stay the same."""

    executor: ExecutorLike = None
    progress: bool = True
    on_progress: Callable[[Inference], None] = lambda inference: None
    preload: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_executor(self.executor)


def infer(problem: Problem, earlier: Inference | None, execution: Execution) -> Inference:
    """Run the problem's method, carrying on from `earlier`. Ctrl-C returns what was drawn."""
    settings, method = problem.settings, METHODS[problem.settings.algorithm]
    latest = earlier or Inference()

    def run_at(level: int | None) -> Draws:
        nonlocal latest
        job = _job(problem, level, execution)
        if method.optimise:
            draws, details = method.optimise(job)
            latest = Inference(variational=draws, truncation=level, details=details)
        elif method.kernel:
            run, annealing = latest.run, method.annealing(job)
            if run is None or (latest.truncation, run.annealing) != (level, annealing):
                run = Run(settings.seed, (), annealing=annealing)
            run = run.with_chains(settings.chains)
            latest = _sample(problem, method.kernel(job), run, level, execution)
        return latest.draws()

    try:
        if method.truncated and settings.truncation is None:
            with_room(run_at, latest.truncation or DEFAULT_TRUNCATION)
        else:
            run_at(settings.truncation)
    except _Stopped as stopped:
        return stopped.inference
    return latest


class _Stopped(Exception):  # noqa: N818 (it is no error)
    """Carries an interrupted run out past the search for a truncation level."""

    def __init__(self, inference: Inference) -> None:
        self.inference = inference


def _job(problem: Problem, truncation: int | None, execution: Execution) -> Job:
    settings = problem.settings
    return Job(
        problem.model or settings.build_model(problem.data.num_utterances),
        problem.data,
        settings.chains,
        settings.sweeps,
        settings.seed,
        truncation or 0,
        settings.initial_clusters,
        execution.executor,
        execution.progress,
    )


def _sample(
    problem: Problem, kernel: Kernel[Any], run: Run, truncation: int | None, execution: Execution
) -> Inference:
    # K-means imports as it runs, and Python's locks cannot untangle every pair of threads that do.
    preload = () if problem.settings.model == "kmeans" else execution.preload
    try:
        with importing(preload):
            run = advance(
                kernel,
                run,
                problem.settings.sweeps,
                executor=execution.executor,
                progress=execution.progress,
                on_progress=lambda run: execution.on_progress(Inference(run, truncation)),
            )
    except Interrupted as interrupted:
        if not any(chain.num_sweeps for chain in interrupted.run.chains):
            raise
        raise _Stopped(Inference(interrupted.run, truncation)) from None
    return Inference(run, truncation)


def lengthened(problem: Problem, inference: Inference, sweeps: int | None) -> Problem:
    """Return the problem with `sweeps` in all a chain, or with those that were first planned."""
    settings = problem.settings
    if inference.run is None or not METHODS[settings.algorithm].markov:
        raise InputError(f"{settings.algorithm} has no chains to carry on. Fit again instead.")
    done = inference.run.num_sweeps
    if sweeps is not None:
        settings = replace(settings, sweeps=whole_number("sweeps", sweeps, done + 1))
    return replace(problem, settings=settings)
