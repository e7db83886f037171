"""Carry a fit's acts over to draws of a larger corpus, and find the acts that are new.

The earlier rows keep their states. A later row joins an earlier act, unless the new draws put it in
a state that the earlier rows hardly have.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int
from scipy.special import bdtr

from dialact.corpus import Corpus
from dialact.evaluation.metrics import MISSING, contingency
from dialact.evaluation.partitions import summary_of
from dialact.inference.act_tree import build_tree
from dialact.models.data import Dialogues
from dialact.pipeline.grouping import Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.outcome import solution_of_side
from dialact.pipeline.prediction import NewDialogues, Prediction
from dialact.pipeline.problem import Problem
from dialact.pipeline.sides import subset
from dialact.pipeline.solution import Solution, view_names
from dialact.pipeline.tagging import NO_LABEL, Tagging
from dialact.pipeline.view import FitView
from dialact.pipeline.votes import one_hot

MAX_RATE_RATIO = 0.1
"""A new state is at most this common in the earlier rows, as against the later ones."""

SIGNIFICANCE = 1e-3
"""The chance that an old state would fall that much in the later rows, at most."""

MIN_SIZE = 5


def later_dialogues(fit: FitView, problem: Problem) -> NewDialogues:
    """Return what the enlarged problem adds, as the earlier fit sees it."""
    size = len(fit.problem.corpus)
    later: Corpus | Dialogues = subset(problem.corpus, np.arange(size, len(problem.corpus)))
    if fit.encoder is None:
        later = problem.data.select(np.flatnonzero(problem.data.starts) >= size)
    return NewDialogues.read(fit, later, None, {})


def absorb(
    fit: FitView, problem: Problem, inference: Inference, prediction: Prediction
) -> tuple[Solution, Grouping]:
    """Return states and acts for the enlarged problem, in which the fit's keep their numbers."""
    refit, side = solution_of_side(problem, inference), problem.side
    states = np.full(len(side.corpus), MISSING, np.int32)
    states[: len(fit.corpus)] = fit.corpus.in_input_order(fit.states)
    states = side.corpus.in_dialogue_order(states)
    is_later, found = states == MISSING, refit.partition.labels
    partitions = side.draws(refit.draws).leading_partitions
    shares = _state_shares(partitions, states, fit.num_states)
    rows = side.corpus.order[is_later] - len(fit.corpus)
    # Only the earlier fit keeps apart two acts that the new draws have joined, and only those know
    # the new words. Labels fall back on the prediction alone, so a taught fit must keep to it.
    both = prediction.probabilities[rows] + shares @ one_hot(fit.act_of_state)
    acts = prediction.labels[rows] if fit.tagging else both.argmax(axis=1)
    states[is_later] = np.where(fit.act_of_state == acts[:, None], shares, -1).argmax(axis=1)

    is_new = _are_new(found, is_later)
    new_states, arrivals = np.flatnonzero(is_new), is_later & is_new[found]
    states[arrivals] = fit.num_states + np.searchsorted(new_states, found[arrivals])
    groups = refit.tree.cut(refit.tree.num_acts)[new_states] if refit.tree else new_states
    new_acts = fit.grouping.num_acts + pd.factorize(groups)[0]
    act_of_state = np.append(fit.act_of_state, new_acts).astype(np.int32)

    partition = summary_of(partitions, states)
    tree = refit.tree and build_tree(side.data, states, view_names(problem), partitions)
    return Solution(inference, partition, tree), Grouping(act_of_state, fit.grouping.given, True)


def _state_shares(
    partitions: Int[np.ndarray, "chain kept utterance"],
    states: Int[np.ndarray, " utterance"],
    num_states: int,
) -> Float[np.ndarray, "later state"]:
    """For each row with no state, return the states of the rows that the draws seat it with."""
    draws, later = partitions.reshape(-1, len(states)), states == MISSING
    shares = np.zeros((later.sum(), num_states), np.float32)
    for draw in draws:
        table = contingency(draw, states).toarray()
        shares += (table / np.maximum(table.sum(axis=1, keepdims=True), 1))[draw[later]]
    return shares / len(draws)


def _are_new(
    states: Int[np.ndarray, " utterance"], is_later: Bool[np.ndarray, " utterance"]
) -> Bool[np.ndarray, " state"]:
    sizes, later = np.bincount(states), np.bincount(states, is_later).astype(int)
    earlier, share_later = sizes - later, is_later.mean()
    is_rare = earlier / (1 - share_later) <= MAX_RATE_RATIO * later / share_later
    is_beyond_chance = bdtr(earlier, sizes, 1 - share_later) < SIGNIFICANCE
    return np.asarray(is_rare & is_beyond_chance & (later > earlier) & (later >= MIN_SIZE))


def carried_over(earlier: FitView, fit: FitView, prediction: Prediction) -> Tagging:
    """Add the later rows' predicted labels to a tagging. A new act is left for the user to name."""
    old = earlier.tagging
    assert old is not None
    choices = np.where(prediction.labels < len(old.names), prediction.labels, NO_LABEL)
    if not fit.problem.lesson.only_taught:
        choices[fit.labels[len(old.choices) :] >= earlier.grouping.num_acts] = NO_LABEL
    choices = np.append(old.choices, choices).astype(np.int32)
    return replace(
        old, choices=choices, confidence=np.append(old.confidence, prediction.confidence)
    )
