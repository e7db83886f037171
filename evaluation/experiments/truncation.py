"""Collapsed Gibbs against blocked Gibbs and variational inference at several truncations."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import logsumexp
from sklearn.metrics import adjusted_rand_score

from dialact.evaluation.checks.pointwise import hyperparameters_at
from dialact.evaluation.convergence.diagnostics import assess
from dialact.evaluation.convergence.verdict import MAX_RHAT
from dialact.evaluation.metrics import MISSING, scores
from dialact.evaluation.partitions import summarise
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.draws import Draws
from dialact.inference.driver import run_chains
from dialact.inference.kernel import Kernel
from dialact.inference.predict import log_predictives
from dialact.inference.running.executors import ExecutorLike, run_jobs
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.truncated.level import truncation_binds
from dialact.inference.truncated.variational import fit_variational
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

TRUNCATED_METHODS = ("blocked", "vi")

NUM_PARTITIONS = 8
"""How many of a method's partitions enter its held-out score and its agreement."""


@dataclass(frozen=True, eq=False)
class Row:
    """One method at one level. Collapsed Gibbs, ``gibbs``, has no level and no last stick.

    Attributes
    ----------
    clusters, fewest, most
        The mean number of clusters after the warm-up, and the least and greatest seen.
    clusters_99
        The mean number that cover 99% of the utterances.
    rhat, chains_disagree
        For the number of clusters. R-hat is None where it is undefined, as for ``vi``.
    last_stick, binds
        The mean weight of the last stick, and whether the truncation caps the answer.
    held_out
        The log predictive of the held-out dialogues, in nats a token.
    held_out_by_dialogue
        Each dialogue's part of that.
    agreement
        The mean adjusted Rand index between this method's partitions and those of collapsed
        Gibbs. In its own row they come from different chains, which sets the scale.
    scores
        Of the summary partition against the reference labels, if there are any.
    seconds
        On the clock, for all chains or restarts in turn, after a short run that compiles.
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
    agreement: float | None
    scores: dict[str, float]
    seconds: float


class _Task(NamedTuple):
    model: Model
    train: Dialogues
    test: Dialogues
    reference: Int[np.ndarray, " utterance"] | None
    num_chains: int
    num_sweeps: int
    seed: int


class _Picks(NamedTuple):
    chains: Int[np.ndarray, " pick"]
    partitions: Int[np.ndarray, "pick utterance"]


def hold_out(data: Dialogues, share: float, seed: int) -> Bool[np.ndarray, " dialogue"]:
    """Choose whole dialogues at random: at least one, and never all."""
    size = data.num_dialogues
    if not 0 < share < 1:
        raise InputError(f"The held-out share must be above 0 and below 1, not {share}.")
    if size < 2:
        raise InputError("A comparison holds out whole dialogues, so it needs at least two.")
    held_out = min(max(round(share * size), 1), size - 1)
    return data.choose(held_out, seed)


def compare_methods(
    model: Model,
    data: Dialogues,
    held_out: Bool[np.ndarray, " dialogue"],
    truncations: Sequence[int],
    *,
    reference: Int[np.ndarray, " utterance"] | None = None,
    num_chains: int,
    num_sweeps: int,
    seed: int = 0,
    executor: ExecutorLike = None,
    progress: bool = False,
) -> list[Row]:
    """Fit the dialogues that are not `held_out` by every method and level, one job for each.

    Variational inference makes `num_chains` restarts. `reference` is used for scoring alone.
    """
    train, test = data.select(~held_out), data.select(held_out)
    if len(test.tokens) == 0:
        raise InputError("The held-out dialogues have no words to predict. Hold out more of them.")
    if reference is not None:
        reference = reference[~held_out[data.dialogue_ids]]
        reference = reference if np.any(reference != MISSING) else None
    task = _Task(model, train, test, reference, num_chains, num_sweeps, seed)
    levels = sorted(set(truncations))
    jobs: list[tuple[str, int | None]] = [("gibbs", None)]
    jobs += [(method, level) for method in TRUNCATED_METHODS for level in levels]
    title = "Comparing" if progress else None
    done = dict(run_jobs(_run, task, jobs, executor=executor, progress=title))
    return [
        replace(row, agreement=_agreement(picks, done[0][1]))
        for row, picks in (done[index] for index in range(len(jobs)))
    ]


def held_out_log_predictive(
    model: Model, train: Dialogues, draws: Draws, test: Dialogues
) -> Float[np.ndarray, " dialogue"]:
    """Return ``log mean p(dialogue | partition)`` over `NUM_PARTITIONS` of any method's draws."""
    picks = zip(*_spread(draws), strict=True)
    partitions = [(draws.partitions[pick], hyperparameters_at(draws, *pick)) for pick in picks]
    values = log_predictives(model, train, partitions, test)
    return np.asarray(logsumexp(values, axis=0) - np.log(len(values)))


def _spread(draws: Draws) -> tuple[np.ndarray, ...]:
    """Pick partitions evenly over chains and sweeps."""
    num_chains, num_kept, _ = draws.partitions.shape
    picks = np.unique(np.linspace(num_chains * num_kept - 1, 0, NUM_PARTITIONS, False).round())
    return np.divmod(picks.astype(int), num_kept)


def _draw(task: _Task, method: str, level: int | None) -> Draws:
    model, train, _, _, num_chains, num_sweeps, seed = task
    if level is not None and method == "vi":
        return fit_variational(
            model, train, level, seed=seed, num_restarts=num_chains, executor=1
        ).draws
    kernel: Kernel[Any] = (
        CollapsedGibbs(model, train) if level is None else BlockedGibbs(model, train, level)
    )
    return run_chains(kernel, num_chains=num_chains, num_sweeps=num_sweeps, seed=seed, executor=1)


def _warm_up(task: _Task, level: int | None) -> None:
    """Compile, lest the first method at a level pay for the code that it shares with the next."""
    if level is None:
        _draw(task._replace(num_sweeps=2), "gibbs", None)
    else:
        fit_variational(task.model, task.train, level, num_restarts=1, max_iterations=1, executor=1)


def _run(task: _Task, job: tuple[str, int | None]) -> tuple[Row, _Picks]:
    method, level = job
    _warm_up(task, level)
    began = time.perf_counter()
    draws = _draw(task, method, level)
    seconds = time.perf_counter() - began
    trace = {name: draws.sampled(name) for name in draws.trace}
    count = assess(trace["num_clusters"].astype(float), markov=method != "vi")
    predictive = held_out_log_predictive(task.model, task.train, draws, task.test)
    predictive /= len(task.test.tokens)
    against_labels = {}
    if task.reference is not None:
        against_labels = scores(summarise(draws.partitions).labels, task.reference)
    row = Row(
        method=method,
        truncation=level,
        clusters=float(trace["num_clusters"].mean()),
        fewest=int(trace["num_clusters"].min()),
        most=int(trace["num_clusters"].max()),
        clusters_99=float(trace["num_clusters_99"].mean()),
        rhat=count.rhat,
        chains_disagree=count.disagrees(MAX_RHAT),
        last_stick=None if level is None else float(trace["last_stick"].mean()),
        binds=level is not None and truncation_binds(draws, level),
        held_out=float(predictive.sum()),
        held_out_by_dialogue=predictive,
        agreement=None,
        scores=against_labels,
        seconds=seconds,
    )
    picks = _spread(draws)
    return row, _Picks(picks[0], draws.partitions[picks])


def _agreement(picks: _Picks, collapsed: _Picks) -> float | None:
    indices = [
        adjusted_rand_score(ours, theirs)
        for our_chain, ours in zip(*picks, strict=True)
        for their_chain, theirs in zip(*collapsed, strict=True)
        if picks is not collapsed or our_chain != their_chain
    ]
    return float(np.mean(indices)) if indices else None
