"""From a problem to its draws, by whichever method its settings name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dialact.inference.draws import Draws
from dialact.inference.driver import Interrupted, advance
from dialact.inference.kernel import Kernel
from dialact.inference.running.chains import Run
from dialact.inference.running.executors import ExecutorLike, check_executor
from dialact.inference.truncated.level import DEFAULT_TRUNCATION, with_room
from dialact.models.errors import InputError
from dialact.pipeline.preloading import importing
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import VARIATIONAL, whole_number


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
    settings = problem.settings
    latest = earlier or Inference()

    def run_at(level: int | None) -> Draws:
        nonlocal latest
        if level is not None and settings.method in VARIATIONAL:
            latest = _optimise(problem, level, execution)
        elif latest.run is not None and latest.truncation == level:
            latest = _sample(problem, latest.run, level, execution)
        else:
            latest = _sample(problem, Run.start(settings.chains, settings.seed), level, execution)
        return latest.draws()

    try:
        if settings.method == "gibbs" or settings.truncation is not None:
            run_at(settings.truncation)
        else:
            with_room(run_at, latest.truncation or DEFAULT_TRUNCATION)
    except _Stopped as stopped:
        return stopped.inference
    return latest


class _Stopped(Exception):  # noqa: N818 (it is no error)
    """Carries an interrupted run out past the search for a truncation level."""

    def __init__(self, inference: Inference) -> None:
        self.inference = inference


def _sample(problem: Problem, run: Run, truncation: int | None, execution: Execution) -> Inference:
    kernel = _kernel(problem, truncation)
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
    if inference.run is None or settings.model == "kmeans":
        raise InputError(f"{settings.algorithm} has no chains to carry on. Fit again instead.")
    done = inference.run.num_sweeps
    if sweeps is not None:
        settings = replace(settings, sweeps=whole_number("sweeps", sweeps, done + 1))
    return replace(problem, settings=settings)


def _kernel(problem: Problem, truncation: int | None) -> Kernel[Any]:
    """Build the sampler, importing only the one that is needed."""
    settings, model, data = problem.settings, problem.model, problem.data
    if settings.model == "kmeans":
        from dialact.inference.kmeans import KMeans

        return KMeans(settings.hyperparameters["num_clusters"], data)
    if model is None:
        from dialact.inference.crook.sampler import CrookSampler
        from dialact.models.dishes import CrookModel

        return CrookSampler(CrookModel(**settings.hyperparameters), data)
    if truncation is not None:
        from dialact.inference.truncated.blocked import BlockedGibbs

        return BlockedGibbs(model, data, truncation)
    from dialact.inference.collapsed import CollapsedGibbs

    return CollapsedGibbs(model, data, initial_clusters=settings.initial_clusters)


def _optimise(problem: Problem, truncation: int, execution: Execution) -> Inference:
    """Fit a variational approximation: chains are restarts, and sweeps are iterations."""
    settings, model, data = problem.settings, problem.model, problem.data
    assert model is not None
    if settings.method == "svi":
        from dialact.inference.truncated.svi import fit_svi

        stochastic = fit_svi(
            model,
            data,
            truncation,
            seed=settings.seed,
            num_steps=settings.sweeps,
            progress=execution.progress,
        )
        details: dict[str, Any] = {"losses": stochastic.losses}
        return Inference(variational=stochastic.draws, truncation=truncation, details=details)
    from dialact.inference.truncated.variational import fit_variational

    fitted = fit_variational(
        model,
        data,
        truncation,
        seed=settings.seed,
        num_restarts=settings.chains,
        max_iterations=settings.sweeps,
        executor=execution.executor,
        progress=execution.progress,
    )
    details = {
        "bounds": fitted.bounds,
        "converged": fitted.converged,
        "restart_bounds": fitted.restart_bounds,
        "restart_clusters": fitted.restart_clusters,
    }
    return Inference(variational=fitted.draws, truncation=truncation, details=details)
