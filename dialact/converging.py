"""Carry a fit on until its chains converge, or its time is up."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from numbers import Real

from dialact.inference.catalogue import METHODS
from dialact.models.errors import InputError
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import MAX_CHAINS, Settings
from dialact.result import Fit

NEAR_RHAT = 1.15
"""Chains that are this close get longer. Those further apart get company, halfway through."""

_LEAST_GROWTH = 1.1
_SAFETY = 0.93
"""A round is planned to take this share of the time that is left."""


def deadline_of(minutes: float, settings: Settings) -> float:
    """Return the time by the monotonic clock at which to stop, or refuse the setting."""
    if isinstance(minutes, bool) or not isinstance(minutes, Real) or not 0 < minutes < inf:
        raise InputError(f"until_converged must be a positive number of minutes, not {minutes!r}.")
    if not METHODS[settings.algorithm].markov or settings.chains < 2:
        raise InputError("until_converged needs two or more chains of a sampler to compare.")
    return time.monotonic() + 60 * float(minutes)


def converged(
    problem: Problem, run: Callable[[Problem, Inference | None], Fit], deadline: float
) -> Fit:
    """Call `run`, and again with up to twice the work for as long as it helps and there is time.

    Each round carries the chains on, so the result is that of one fit with its final numbers of
    chains and sweeps.
    """
    start, earlier, done = time.monotonic(), None, 0
    widened = False
    while True:
        began = time.monotonic()
        fit = run(problem, earlier)
        diagnosis, settings, now = fit.diagnosis, problem.settings, time.monotonic()
        if fit.interrupted or diagnosis.status in ("converged", "constant", "truncated", "runaway"):
            return fit
        work = settings.chains * settings.sweeps
        growth = 1 + _SAFETY * (deadline - now) / (now - began) * (work - done) / work
        if growth < _LEAST_GROWTH:
            return fit
        apart = diagnosis.quantities["num_clusters"].disagrees(NEAR_RHAT)
        if apart and not widened and growth < 4 and now - start > (deadline - start) / 5:
            chains = min(int(settings.chains * min(growth, 2)), MAX_CHAINS)
            settings, widened = replace(settings, chains=chains), True
        if settings.chains * settings.sweeps == work:
            settings = replace(settings, sweeps=int(settings.sweeps * min(growth, 2)) + 1)
        problem, earlier, done = replace(problem, settings=settings), fit.solution.inference, work
