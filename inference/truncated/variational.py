"""Variational inference by coordinate ascent, from several starts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.draws import Draws, partition_statistics
from dialact.inference.hmm.parameters import Counts, Parameters
from dialact.inference.running.executors import ExecutorLike, run_jobs
from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.ascent import FINE, Ascent
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.mean_field import Factors
from dialact.inference.truncated.start import DEFAULT_SWEEPS, Starts, start_of
from dialact.inference.truncated.target import TINY, StickModel, TruncatedModel, log_path_prior
from dialact.models.catalogue import Model
from dialact.models.counts import relabel_by_size
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

NUM_DRAWS = 32


@dataclass(frozen=True, eq=False)
class VariationalFit:
    """The best of several runs of coordinate ascent.

    Attributes
    ----------
    draws
        One chain of independent draws from ``q``, which is narrower than the posterior.
    bounds
        The evidence lower bound after each step of the best run.
    restart_bounds, restart_clusters
        Each run's final bound, and its number of states that expect half an utterance or more.
    converged
        Whether the best run's bound levelled off within the iterations allowed.
    last_stick
        The mean weight of the last stick.
    truncation
        The number of sticks.
    """

    draws: Draws
    bounds: Float[np.ndarray, " step"]
    restart_bounds: Float[np.ndarray, " restart"]
    restart_clusters: Int[np.ndarray, " restart"]
    converged: bool
    last_stick: float
    truncation: int


class _Restart(NamedTuple):
    q: Factors
    bounds: list[float]
    converged: bool


def fit_variational(
    model: Model,
    data: Dialogues,
    truncation: int = DEFAULT_TRUNCATION,
    *,
    seed: int = 0,
    num_restarts: int = 4,
    max_iterations: int = 500,
    starts: Starts = DEFAULT_SWEEPS,
    executor: ExecutorLike = None,
    progress: bool = False,
) -> VariationalFit:
    """Maximise the evidence lower bound of a truncated DPMM or HDP-HMM.

    Parameters
    ----------
    model, data
        An exact model, and the dialogues. They are shared among all of JAX's devices.
    truncation
        The number of sticks. See `dialact.inference.truncated.level.truncation_binds`.
    num_restarts
        How many runs to make, from few clusters and from many.
    max_iterations
        The most passes over the data in each run.
    starts
        Where the runs start. See `dialact.inference.truncated.start`.
    executor
        Where the runs go: by default on threads. It never changes the result.
    """
    if num_restarts < 1 or max_iterations < 1:
        raise InputError("Variational inference needs at least one start and one iteration.")
    target = TruncatedModel(model, data, truncation)
    jobs = [(seed, index, max_iterations, starts) for index in range(num_restarts)]
    title = "Optimising" if progress else None
    finished = dict(run_jobs(_ascend, target, jobs, executor=executor, progress=title))
    restarts = [finished[index] for index in range(num_restarts)]
    q, bounds, converged = max(restarts, key=lambda restart: restart.q.bound)
    weights = sticks.mean_weights(q.tables, q.hyper.concentration)
    parameters = mean_field.expected_log_parameters(target, q)
    rng = np.random.default_rng([seed, num_restarts])
    return VariationalFit(
        draws=draws_from(rng, target, parameters, weights, q.hyper),
        bounds=np.array(bounds),
        restart_bounds=np.array([restart.q.bound for restart in restarts]),
        restart_clusters=np.array([np.sum(restart.q.counts.sizes >= 0.5) for restart in restarts]),
        converged=converged,
        last_stick=float(weights[-1]),
        truncation=truncation,
    )


def _ascend(target: TruncatedModel, job: tuple[int, int, int, Starts]) -> _Restart:
    seed, index, max_iterations, starts = job
    rng = np.random.default_rng([seed, index])
    ascent = Ascent(target, start_of(rng, target, index, starts), max_iterations)
    ascent.search(rng)
    converged = ascent.settle(FINE, max_iterations)
    return _Restart(ascent.q, ascent.bounds, converged)


def draws_from(
    rng: np.random.Generator,
    target: TruncatedModel,
    parameters: Parameters,
    weights: Float[np.ndarray, " state"],
    hyper: StickModel,
) -> Draws:
    """Draw partitions from the ``q(z)`` that `parameters` define.

    `weights` and `hyper` are point estimates, at which the trace's ``log_joint`` is taken.
    """
    model, log_weights = target.model, np.log(np.maximum(weights, TINY))
    constants = {"last_stick": weights[-1], **hyper.traces()}
    partitions, rows = [], []
    for _ in range(NUM_DRAWS):
        labels = target.sharded.sample(rng, parameters)
        words, transitions = Counts.of(model, target.data, labels, target.truncation)
        log_joint = target.log_likelihood(target.word_evidence(words), hyper.smoothing).sum()
        log_joint += log_path_prior(hyper, transitions, log_weights)
        rows.append({**partition_statistics(labels), "log_joint": log_joint, **constants})
        partitions.append(relabel_by_size(labels).astype(np.min_scalar_type(-target.truncation)))
    trace = {name: np.array([[row[name] for row in rows]], float) for name in rows[0]}
    return Draws(trace, 0, np.array([partitions]), np.arange(NUM_DRAWS))
