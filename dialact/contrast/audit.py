"""Draw rows at random for a person to label, and turn their labels into corrected shares."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy.special import chdtrc

from dialact.contrast.correction import UNLABELLED, corrected, predicted_labels
from dialact.contrast.counting import Utterances
from dialact.contrast.estimates import Estimates, one_hot
from dialact.contrast.groups import By, Groups, Speakers, groups_of
from dialact.describe import speakers_of
from dialact.models.errors import InputError
from dialact.pipeline.lesson import Labels, labels_by_row
from dialact.pipeline.settings import whole_number
from dialact.pipeline.summary import counted
from dialact.pipeline.view import FitView
from dialact.teaching.questions import question_table
from dialact.teaching.sheets import respellings

MIN_AUDITED, MAX_LABELS = 10, 200
"""The fewest audited rows in a group, and the most distinct labels."""

NOT_RANDOM = 1e-6
"""An audit is refused if a random one would be so unlike its groups less often than this."""


class Audit(NamedTuple):
    """The corrected shares, the labels' names from the commonest, and each utterance's label."""

    estimates: Estimates
    names: tuple[str, ...]
    labels: Int[np.ndarray, " utterance"]
    sizes: Int[np.ndarray, " group"]
    notes: tuple[str, ...]


def draw_audit(
    fit: FitView,
    size: int,
    by: By,
    *,
    among: Any = None,
    speakers: Speakers = None,
    period: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw `size` untaught rows at random, as equally from the groups as their sizes allow.

    The groups and rows are chosen as in `contrast`, which must be given the same. The table is
    like that of `Fit.suggest`. The groups take turns in it, so any first part of it is a random
    audit too, and a larger audit with the same seed begins with the rows of a smaller one.
    """
    size, corpus = whole_number("The number of rows", size, 1), fit.corpus
    groups = corpus.in_input_order(groups_of(corpus, by, among, speakers, period).codes)
    # A stream of its own, so that the draw is unrelated to any that a user makes with this seed.
    rng = np.random.default_rng([whole_number("seed", seed, 0), *b"audit"])
    rows = rng.permutation(len(corpus))
    rows = rows[(groups[rows] >= 0) & ~np.isin(rows, list(fit.taught))]
    turns = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    # Within a turn the order is random, so that a row's place does not give its group away.
    return question_table(fit, rows[np.lexsort([rng.random(len(corpus))[rows], turns])][:size])


def apply_audit(fit: FitView, groups: Groups, utterances: Utterances, audit: Labels) -> Audit:
    """Correct the shares. Taught rows count as known, since the model has seen their labels."""
    corpus, rows = fit.corpus, utterances.rows
    answers = {row: label for row, label in labels_by_row(corpus, audit).items() if label}
    usual = respellings(answers, fit.names)
    notes = [f"Took the label {label!r} to be {other!r}." for label, other in usual.items()]
    answers = {row: usual.get(label, label) for row, label in answers.items()}
    # Labels of another scheme than the audit's are only a hint, as the model's acts are.
    taught = fit.taught if set(fit.taught.values()) & set(answers.values()) else {}
    inside = set(corpus.order[rows].tolist())
    if outside := len(answers.keys() - inside):
        notes.append(f"Left out {counted(outside, 'audited row')} in no group.")
    given = {row: label for row, label in (taught | answers).items() if row in inside}
    names = list(Counter(given.values()))
    if len(names) > MAX_LABELS:
        raise InputError(
            f"The audit has {len(names):,} different labels; the most is {MAX_LABELS}."
        )
    labels = np.full(len(corpus), UNLABELLED)
    labels[list(given)] = [names.index(label) for label in given.values()]
    labels = corpus.in_dialogue_order(labels)

    codes, seen = groups.codes[rows], np.isin(corpus.order[rows], list(fit.taught))
    known = seen & (labels[rows] != UNLABELLED)
    audited = ~seen & (labels[rows] != UNLABELLED)
    sizes = np.bincount(codes[audited], minlength=len(groups))
    _check_sizes(groups, sizes, np.bincount(codes[~seen], minlength=len(groups)), answers, fit)
    _check_random(fit, utterances, rows[~seen], audited[~seen])

    features = fit.probabilities[corpus.order[rows]]
    truth = np.eye(len(names))[labels[rows[audited]]]
    predictions = predicted_labels(features, codes, np.flatnonzero(audited), truth)
    estimates = corrected(utterances.dialogues[rows], codes, predictions, labels[rows], known)
    order = np.argsort(-np.bincount(codes) @ estimates.shares, kind="stable")
    estimates = Estimates(
        estimates.shares[:, order],
        estimates.sizes[:, order],
        estimates.freedom[:, order],
        estimates.correlations[:, :, order],
    )
    labels = np.append(np.argsort(order), UNLABELLED)[labels]
    return Audit(estimates, tuple(names[at] for at in order), labels, sizes, tuple(notes))


def _check_sizes(
    groups: Groups,
    sizes: Int[np.ndarray, " group"],
    free: Int[np.ndarray, " group"],
    answers: dict[int, str],
    fit: FitView,
) -> None:
    for name, size, most in zip(groups.names, sizes, np.clip(free, 2, MIN_AUDITED), strict=True):
        if size < most:
            reused = 2 * len(answers.keys() & fit.taught.keys()) > len(answers)
            why = "Rows that were taught cannot audit the model. " if reused else ""
            raise InputError(
                f"The group {name!r} has {counted(size, 'audited row')}, and needs {most}. {why}"
                "Draw an audit for these groups, and label more of it."
            )


def _check_random(
    fit: FitView,
    utterances: Utterances,
    rows: Int[np.ndarray, " row"],
    audited: Bool[np.ndarray, " row"],
) -> None:
    """Refuse an audit that cannot be a random sample of each group, since it would mislead."""
    groups = utterances.groups[rows]
    rates = (np.bincount(groups, audited) / np.maximum(np.bincount(groups), 1))[groups]
    traits = {
        "acts": utterances.acts[rows],
        "speakers": speakers_of(fit.corpus)[0][rows],
        "dialogues": utterances.dialogues[rows],
        "parts of the corpus": np.arange(len(rows)) * 8 // len(rows),
        "parts of the input": fit.corpus.order[rows] * 8 // len(fit.corpus),
        "levels of confidence": (fit.confidence[fit.corpus.order[rows]] * 3.99).astype(int),
    }
    for trait, codes in traits.items():
        table = one_hot(codes, int(codes.max()) + 1).T
        seen, expected = table @ audited, table @ rates
        # Pearson's test holds only for cells that expect enough.
        large = expected >= 10
        statistic = ((seen - expected)[large] ** 2 / expected[large]).sum()
        if large.any() and chdtrc(large.sum(), statistic) < NOT_RANDOM:
            raise InputError(
                f"The audited rows favour some {trait}, so they are not a random sample of these "
                "groups. Draw an audit with the same groups, rows and speakers as the contrast."
            )
