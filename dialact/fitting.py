"""Fit a corpus."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from dialact.converging import converged, deadline_of
from dialact.destination import Destination
from dialact.features import Features
from dialact.files import PathLike
from dialact.inference.running.executors import ExecutorLike
from dialact.models.model import Model
from dialact.outputs import CHECKPOINT_SECONDS
from dialact.pipeline.methods import Execution, Inference, infer
from dialact.pipeline.options import sort_options
from dialact.pipeline.problem import Pins, Problem, pose
from dialact.pipeline.settings import (
    Settings,
)
from dialact.result import Fit


def fit(
    data: Any,
    model: str | Model = "acts",
    *,
    method: str = "gibbs",
    features: str | Features | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    until_converged: float | None = None,
    seed: int = 0,
    truncation: int | None = None,
    initial_clusters: int | None = None,
    pins: Pins | None = None,
    speakers: str | Sequence[str] | None = None,
    dialogue_lengths: Sequence[int] | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    report: bool = True,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    executor: ExecutorLike = None,
    progress: bool = True,
    **options: Any,
) -> Fit:
    """Find the dialogue acts in a corpus. Ctrl-C during sampling returns what was drawn.

    Parameters
    ----------
    data
        A `Corpus`, a path or list of paths, a DataFrame, a list of dialogues, or a count matrix
        of utterances × words.
    model
        ``acts``, ``hdp-hmm``, ``dpmm``, ``pitman-yor``, ``mfm``, ``ihmm``, ``crp``, ``crook`` or
        ``kmeans``. Or a `Model`: one of `MODELS` with other values, or a prior of your own.
    method
        ``gibbs`` or, for ``acts``, ``hdp-hmm`` and ``dpmm``, ``blocked``, ``vi`` or ``svi``.
    features
        ``cues``, ``bow``, ``cw-pos``, ``pos``, or a `Features`. Each model has its own default.
    chains, sweeps
        How many chains to run, and exactly how many sweeps each, of which the first half is
        warm-up. For ``vi`` and ``svi`` these are restarts and the most iterations.
    until_converged
        Go on for up to this many minutes, with longer chains and then more of them, until the
        verdict is ``converged``. The first `sweeps` are run whatever the time.
    seed
        The same seed gives the same draws, whatever the executor.
    truncation
        The most states that ``blocked``, ``vi`` and ``svi`` may use. By default it is raised
        until it does not bind.
    initial_clusters
        Start every collapsed chain from this many random clusters. By default, chains of the exact
        models start far apart, which is what lets their agreement mean something.
    pins
        Known labels, taught as `Fit.teach` does: a column's name, or a label by row number.
        Nothing else lets labels reach a fit.
    speakers
        Find acts only for what these speakers say. The others are modelled as their context, and
        left out of the result.
    dialogue_lengths
        For a count matrix, the number of rows in each dialogue.
    output, overwrite, report
        A folder to save to, as `Fit.save` does. A run with a folder writes a checkpoint there
        every `checkpoint_seconds`, and the same call, made again, carries on from it.
    executor
        A number of threads, a `concurrent.futures.Executor`, or a Dask client or scheduler
        address. The default is a thread for each core.
    progress
        Show a progress bar in a terminal or notebook.
    **options
        Hyperparameters to hold fixed, such as ``concentration``; fields of `Features`, such as
        ``min_count``; and options of `dialact.read`, such as ``text_column``.
    """
    hyperparameters, features, read_options = sort_options(fit, data, model, features, options)
    settings = Settings.checked(
        model, method, chains, sweeps, seed, truncation, hyperparameters, initial_clusters
    )
    deadline = None if until_converged is None else deadline_of(until_converged, settings)
    execution, destination = Execution(executor, progress), None
    if output is not None:
        destination = Destination(output, report, checkpoint_seconds, overwrite=overwrite)
    with destination.claimed(data) if destination else nullcontext():
        problem = pose(
            data,
            settings,
            features,
            pins=pins,
            speakers=speakers,
            dialogue_lengths=dialogue_lengths,
            read_options=read_options,
        )
        problem = replace(problem, settings=settings.for_corpus(problem.data.num_utterances))

        def run(problem: Problem, earlier: Inference | None) -> Fit:
            if destination is None:
                return Fit.of(problem, infer(problem, earlier, execution))
            if earlier is None:
                return destination.run(
                    problem, destination.earlier_attempt(problem), None, execution
                )
            again = replace(destination, overwrite=True, extends=True)
            return again.run(problem, earlier, None, execution)

        return run(problem, None) if deadline is None else converged(problem, run, deadline)
