"""Choose the rows whose labels would teach the most, and lay them out for a person."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.pipeline.lesson import Rows, chosen_rows, row_index
from dialact.pipeline.settings import whole_number
from dialact.pipeline.view import FitView
from dialact.teaching.calibration import two_best
from dialact.teaching.regression import MAX_EXAMPLES, kernel, precision, take
from dialact.teaching.tagger import Tagger

NUM_SCORED, NUM_CANDIDATES, NUM_TARGETS = 6000, 700, 800
"""Doubt is measured on a sample, from which come the rows to choose from and to learn about."""

MANY_LABELS = 300
"""With this many distinct labels, nearly every row is in doubt, so none is scored."""

EXPLORING = 20
"""With fewer labels than this, doubt between them means little."""

MARGIN = 0.1
"""A row's doubt falls by a factor of e as its best label leads the next by this much more."""

TARGET_POWER, GAIN_POWER = 0.7, 0.3
"""Candidates are drawn by their doubt. Targets, and the choice itself, go by these powers of it."""

MAX_BATCH = 200
NUM_CONTEXT = 2


def suggest(fit: FitView, count: int, among: Any, seed: int) -> pd.DataFrame:
    """Return up to `count` untaught rows as a `question_table`, the most useful first."""
    count, corpus = whole_number("The number of rows", count, 1), fit.corpus
    allowed = np.setdiff1d(chosen_rows(corpus, among), fit.problem.lesson.rows)
    tagger = Tagger(fit)
    rng = np.random.default_rng([whole_number("seed", seed, 0), len(tagger.rows)])
    free = corpus.in_input_order(np.arange(len(corpus)))[allowed]
    chosen = np.array([], int)
    while len(free) and len(chosen) < count:
        batch = _most_informative(tagger, free, chosen, min(count - len(chosen), MAX_BATCH), rng)
        chosen, free = np.append(chosen, batch), np.setdiff1d(free, batch)
    return question_table(fit, corpus.order[chosen])


def _most_informative(
    tagger: Tagger,
    free: Int[np.ndarray, " row"],
    pending: Int[np.ndarray, " pending"],
    count: int,
    rng: np.random.Generator,
) -> Int[np.ndarray, " chosen"]:
    """Pick doubtful rows that most reduce the posterior variance over the corpus's doubtful rows.

    The variance does not depend on the answers, so each pick allows for those before it.
    """

    def sample(rows: np.ndarray, size: int, power: float) -> tuple[np.ndarray, np.ndarray]:
        rows = rng.permutation(rows)[:NUM_SCORED]
        log_doubt = _log_doubt(tagger, rows)
        kept = np.argsort(-power * log_doubt - rng.gumbel(size=len(rows)))[:size]
        return rows[kept], np.exp(GAIN_POWER * log_doubt[kept])

    candidates, doubt = sample(free, NUM_CANDIDATES, 1)
    targets, _ = sample(np.arange(len(tagger.acts)), NUM_TARGETS, TARGET_POWER)
    known = rng.permutation(np.append(tagger.rows, pending))[:MAX_EXAMPLES]
    both = take(tagger.profiles, np.append(candidates, targets))
    covariance = kernel(take(tagger.profiles, candidates), both, tagger.weights)
    if len(known):
        examples = take(tagger.profiles, known)
        towards = kernel(both, examples, tagger.weights)
        inverse = precision(kernel(examples, examples, tagger.weights))
        covariance -= towards[: len(candidates)] @ inverse @ towards.T
    return np.asarray(candidates[_greedy(covariance, doubt, min(count, len(candidates)))])


def _log_doubt(tagger: Tagger, rows: Int[np.ndarray, " row"]) -> Float[np.ndarray, " row"]:
    if len(tagger.rows) < EXPLORING or not 2 <= len(tagger.names) < MANY_LABELS:
        return np.zeros(len(rows))
    best, second = two_best(tagger.scores(rows))
    return np.asarray((second - best) / MARGIN, float)


def _greedy(
    covariance: Float[np.ndarray, "candidate candidate+target"],
    doubt: Float[np.ndarray, " candidate"],
    count: int,
) -> list[int]:
    """Observing ``x`` takes ``cov(x, t)² / (var(x) + 1)`` from the variance of each target ``t``.

    Each pick takes an outer product from the covariance. Those are kept as their factors.
    """
    size = len(doubt)
    across, variances = np.ascontiguousarray(covariance[:, size:]), np.diag(covariance).copy()
    squares = np.square(across).sum(axis=1)
    factors = np.zeros((count, covariance.shape[1]), np.float32)
    chosen: list[int] = []
    for step in range(count):
        gains = doubt * squares / (variances + 1)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        earlier = factors[:step]
        factors[step] = (covariance[best] - earlier[:, best] @ earlier) / np.sqrt(
            variances[best] + 1
        )
        own, target = factors[step, :size], factors[step, size:]
        overlap = across @ target - (earlier[:, size:] @ target) @ earlier[:, :size]
        squares += own * (own * (target @ target) - 2 * overlap)
        variances -= own * own
    return chosen


def question_table(fit: FitView, rows: Rows) -> pd.DataFrame:
    """Show rows with the utterances before them and their present act, indexed as assignments."""
    corpus, rows = fit.problem.corpus, np.asarray(rows, int)
    among_all = np.arange(len(corpus))[fit.problem.side.rows][rows]
    speakers, texts = (corpus.table[name].to_numpy() for name in ("speaker", "text"))
    places = corpus.in_input_order(np.arange(len(corpus)))[among_all]
    openings = np.flatnonzero(corpus.starts)
    firsts = openings[np.searchsorted(openings, places, "right") - 1]

    def context(place: int, first: int) -> str:
        before = corpus.order[max(first, place - NUM_CONTEXT) : place]
        return "\n".join(f"{speakers[r]}: {texts[r]}" if speakers[r] else texts[r] for r in before)

    columns = {
        "row": rows,
        "context": list(map(context, places, firsts)),
        "speaker": speakers[among_all],
        "text": texts[among_all],
        "guess": np.array(fit.names, object)[fit.labels[rows]],
    }
    return pd.DataFrame(columns, row_index(fit.corpus)[rows])
