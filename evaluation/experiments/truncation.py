"""Collapsed Gibbs against blocked Gibbs and variational inference at several truncations."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from sklearn.metrics import adjusted_rand_score

from dialact.evaluation.checks.folds import by_dialogue, predictive, spread
from dialact.evaluation.convergence.diagnostics import assess
from dialact.evaluation.convergence.verdict import MAX_RHAT
from dialact.evaluation.metrics import MISSING, scores
from dialact.evaluation.partitions import summarise
from dialact.inference.annealing import annealing_sweeps
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.draws import Draws
from dialact.inference.driver import run_chains
from dialact.inference.running.executors import ExecutorLike, run_jobs
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.truncated.level import truncation_binds
from dialact.inference.truncated.start import find_start
from dialact.inference.truncated.variational import fit_variational
from dialact.models.data import Dialogues
from dialact.models.model import Model

TRUNCATED_METHODS = ("blocked", "vi")

_START_SHARE = 0.75
"""The truncated methods' starts run as far as the middle of collapsed Gibbs's draws."""


@dataclass(frozen=True, eq=False)
class Row:
    """One method at one level, as a mean over the folds. Collapsed Gibbs, ``gibbs``, has no level.

    Attributes
    ----------
    clusters, fewest, most
        The mean number of clusters after the warm-up, and the least and greatest seen.
    clusters_99
        The mean number that cover 99% of the utterances.
    rhat, chains_disagree
        For the number of clusters. R-hat is None where it is undefined, as for ``vi``.
    last_stick, binds
        The mean weight of the last stick, and whether the truncation caps the answer in any fold.
    held_out
        The log predictive of every dialogue from the folds without it, in nats a token.
    held_out_by_dialogue, single_by_dialogue
        Each dialogue's part of that, and the same for single partitions.
    agreement
        The mean adjusted Rand index between this method's partitions and those of collapsed
        Gibbs. In its own row they come from different chains, which sets the scale.
    scores
        Of the summary partition against the reference labels, if there are any.
    seconds
        On the clock, for one fold's chains or restarts in turn, with their starts.
    bound
        The best evidence lower bound of ``vi``.
    hyperparameters
        The mean of each inferred hyperparameter.
    """

    method: str
    truncation: int | None
    clusters: float
    fewest: int
    most: int
    clusters_99: float
    rhat: float | None
    chains_disagree: bool
    last_stick: float | None
    binds: bool
    held_out: float
    held_out_by_dialogue: Float[np.ndarray, " dialogue"]
    single_by_dialogue: Float[np.ndarray, " dialogue"]
    agreement: float | None
    scores: dict[str, float]
    seconds: float
    bound: float | None
    hyperparameters: dict[str, float]


class Effort(NamedTuple):
    """How much each fold gets. Variational inference makes as many restarts as there are chains."""

    chains: int
    collapsed_sweeps: int
    blocked_sweeps: int
    seed: int = 0


class _Task(NamedTuple):
    model: Model
    data: Dialogues
    folds: Int[np.ndarray, " dialogue"]
    levels: list[int]
    reference: Int[np.ndarray, " utterance"] | None
    effort: Effort


def compare_methods(
    model: Model,
    data: Dialogues,
    folds: Int[np.ndarray, " dialogue"],
    truncations: Sequence[int],
    effort: Effort,
    *,
    reference: Int[np.ndarray, " utterance"] | None = None,
    executor: ExecutorLike = None,
    progress: bool = False,
) -> list[Row]:
    """Fit the dialogues outside each fold by every method and level, with one job for each fold.

    `reference` is used for scoring alone.
    """
    task = _Task(model, data, folds, sorted(set(truncations)), reference, effort)
    jobs, title = np.unique(folds).tolist(), "Comparing" if progress else None
    done = dict(run_jobs(_fit_fold, task, jobs, executor=executor, progress=title))
    return [_pooled(rows, folds) for rows in zip(*map(done.get, jobs), strict=True)]


def _fit_fold(task: _Task, fold: int) -> list[Row]:
    model, (chains, sweeps, blocked_sweeps, seed) = task.model, task.effort
    train = task.data.select(task.folds != fold)
    seed = int(np.random.SeedSequence([seed, fold]).generate_state(1)[0])
    options: dict[str, Any] = {"seed": seed, "executor": 1}

    kernel = CollapsedGibbs(model, train, annealing=annealing_sweeps(sweeps, sweeps))
    run_chains(kernel, num_chains=1, num_sweeps=1, **options)  # Compile, off the clock.
    collapsed, seconds = _timed(run_chains, kernel, num_chains=chains, num_sweeps=sweeps, **options)
    rows = [_row(task, fold, "gibbs", None, collapsed, collapsed, seconds)]

    # Every level has the same starts, and collapsed Gibbs has others.
    rng, length = np.random.default_rng(seed), round(_START_SHARE * sweeps)
    starts, shared = _timed(
        lambda: [find_start(rng, model, train, c, length) for c in range(chains)]
    )
    for level in task.levels:
        options["starts"] = starts
        fit_variational(model, train, level, num_restarts=1, max_iterations=1, **options)
        fitted, seconds = _timed(
            fit_variational, model, train, level, num_restarts=chains, **options
        )
        bound = float(fitted.bounds[-1])
        rows.append(_row(task, fold, "vi", level, fitted.draws, collapsed, shared + seconds, bound))
        blocked = BlockedGibbs(model, train, level, options.pop("starts"))
        draws, seconds = _timed(
            run_chains, blocked, num_chains=chains, num_sweeps=blocked_sweeps, **options
        )
        rows.append(_row(task, fold, "blocked", level, draws, collapsed, shared + seconds))
    return sorted(rows, key=lambda row: ("gibbs", *TRUNCATED_METHODS).index(row.method))


def _timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - began


def _row(
    task: _Task,
    fold: int,
    method: str,
    level: int | None,
    draws: Draws,
    collapsed: Draws,
    seconds: float,
    bound: float | None = None,
) -> Row:
    data, held_out, counts = task.data, task.folds == fold, draws.sampled("num_clusters")
    found = predictive(task.model, data.select(~held_out), draws, data.select(held_out))
    count, against_labels = assess(counts.astype(float), markov=method != "vi"), {}
    if task.reference is not None:
        reference = task.reference[~held_out[data.dialogue_ids]]
        if np.any(reference != MISSING):
            against_labels = scores(summarise(draws.leading_partitions).labels, reference)
    inferred = task.model.with_views(data.num_views).traces()
    return Row(
        method=method,
        truncation=level,
        clusters=float(counts.mean()),
        fewest=int(counts.min()),
        most=int(counts.max()),
        clusters_99=float(draws.sampled("num_clusters_99").mean()),
        rhat=count.rhat,
        chains_disagree=count.disagrees(MAX_RHAT),
        last_stick=None if level is None else float(draws.sampled("last_stick").mean()),
        binds=level is not None and truncation_binds(draws, level),
        held_out=float(found.averaged.sum() / len(data.tokens)),
        held_out_by_dialogue=found.averaged / len(data.tokens),
        single_by_dialogue=found.single / len(data.tokens),
        agreement=_agreement(draws, collapsed),
        scores=against_labels,
        seconds=seconds,
        bound=bound,
        hyperparameters={name: float(draws.sampled(name).mean()) for name in inferred},
    )


def _agreement(draws: Draws, collapsed: Draws) -> float | None:
    ours, theirs = (list(zip(*spread(each), strict=True))[::2] for each in (draws, collapsed))
    indices = [
        adjusted_rand_score(draws.partitions[our], collapsed.partitions[their])
        for our in ours
        for their in theirs
        if draws is not collapsed or our[0] != their[0]
    ]
    return _mean(indices)


def _pooled(rows: Sequence[Row], folds: Int[np.ndarray, " dialogue"]) -> Row:
    """Put the rows of one method and level together, over the folds."""
    rules: dict[str, Callable[[list[Any]], Any]] = {
        **dict.fromkeys(("method", "truncation"), lambda values: values[0]),
        **dict.fromkeys(("chains_disagree", "binds"), any),
        **dict.fromkeys(("scores", "hyperparameters"), _means),
        "fewest": min,
        "most": max,
        "held_out": sum,
        "held_out_by_dialogue": lambda values: by_dialogue(folds, values),
        "single_by_dialogue": lambda values: by_dialogue(folds, values),
    }
    columns = {each.name: [getattr(row, each.name) for row in rows] for each in fields(Row)}
    return Row(**{name: rules.get(name, _mean)(values) for name, values in columns.items()})


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _means(records: list[dict[str, float]]) -> dict[str, float | None]:
    return {name: _mean([each.get(name) for each in records]) for name in max(records, key=len)}
