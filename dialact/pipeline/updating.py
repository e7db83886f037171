"""Carry a fit's acts over to draws of a larger corpus, and find the acts that are new.

The earlier rows keep their states. A later row joins the state that the new draws seat it with,
unless it is in a state that the earlier rows hardly have.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy.special import bdtr

from dialact.evaluation.metrics import MISSING
from dialact.evaluation.partitions import summary_of
from dialact.inference.act_tree import build_tree
from dialact.pipeline.grouping import Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.outcome import solution_of_side
from dialact.pipeline.problem import Problem
from dialact.pipeline.solution import Solution, view_names
from dialact.pipeline.tagging import NO_LABEL, Tagging
from dialact.pipeline.view import FitView
from dialact.pipeline.votes import majorities, one_hot

MAX_RATE_RATIO = 0.1
"""A new state is at most this common in the earlier rows, as against the later ones."""

SIGNIFICANCE = 1e-3
"""The chance that an old state would fall that much in the later rows, at most."""

MIN_SIZE = 5


def absorb(fit: FitView, problem: Problem, inference: Inference) -> tuple[Solution, Grouping]:
    """Return states and acts for the enlarged problem, in which the fit's keep their numbers."""
    refit, side = solution_of_side(problem, inference), problem.side
    states = np.full(len(side.corpus), MISSING, np.int32)
    states[: len(fit.corpus)] = fit.corpus.in_input_order(fit.states)
    states = side.corpus.in_dialogue_order(states)
    is_later, found = states == MISSING, refit.partition.labels
    partitions = side.draws(refit.draws).partitions
    states[is_later] = _voted_states(partitions, states, fit.act_of_state)

    is_new = _are_new(found, is_later)
    new_states, arrivals = np.flatnonzero(is_new), is_later & is_new[found]
    states[arrivals] = fit.num_states + np.searchsorted(new_states, found[arrivals])
    groups = refit.tree.cut(refit.tree.num_acts)[new_states] if refit.tree else new_states
    new_acts = fit.grouping.num_acts + pd.factorize(groups)[0]
    act_of_state = np.append(fit.act_of_state, new_acts).astype(np.int32)

    partition = summary_of(partitions, states)
    tree = refit.tree and build_tree(side.data, states, view_names(problem), partitions)
    return Solution(inference, partition, tree), Grouping(act_of_state, fit.grouping.given, True)


def _voted_states(
    partitions: Int[np.ndarray, "chain kept utterance"],
    states: Int[np.ndarray, " utterance"],
    act_of_state: Int[np.ndarray, " state"],
) -> Int[np.ndarray, " later"]:
    """Give each row with no state the act that most draws vote for, and its likeliest state."""
    later = np.flatnonzero(states == MISSING)
    votes = np.zeros((len(later), len(act_of_state) + 1), np.float32)
    for draw in partitions.reshape(-1, len(states)):
        votes[np.arange(len(later)), majorities(draw, states)[draw[later]]] += 1
    votes = votes[:, :-1]  # Clusters that have no earlier row abstain.
    acts = (votes @ one_hot(act_of_state)).argmax(axis=1)
    return np.asarray(np.where(act_of_state == acts[:, None], votes, -1).argmax(axis=1))


def _are_new(
    states: Int[np.ndarray, " utterance"], is_later: Bool[np.ndarray, " utterance"]
) -> Bool[np.ndarray, " state"]:
    sizes, later = np.bincount(states), np.bincount(states, is_later).astype(int)
    earlier, share_later = sizes - later, is_later.mean()
    is_rare = earlier / (1 - share_later) <= MAX_RATE_RATIO * later / share_later
    is_beyond_chance = bdtr(earlier, sizes, 1 - share_later) < SIGNIFICANCE
    return np.asarray(is_rare & is_beyond_chance & (later > earlier) & (later >= MIN_SIZE))


def carried_over(earlier: FitView, fit: FitView, free: Tagging, forced: Tagging) -> Tagging:
    """Keep the earlier rows' labels, and take the later rows' from taggings of the updated fit.

    `forced` gives every row a label. It serves the rows whose discovered act is no longer there
    to fall back on, since to bring that back would renumber the acts after it.
    """
    old, size = earlier.tagging, len(earlier.corpus)
    assert old is not None
    acts, places = fit.labels, pd.Index(old.names, dtype=object)
    free_choices, forced_choices = (
        np.append(places.get_indexer(each.names), NO_LABEL)[each.choices] for each in (free, forced)
    )
    is_new = acts >= earlier.grouping.num_acts
    is_gone = ~is_new & ~np.isin(acts, acts[:size][old.choices == NO_LABEL])
    is_forced = (is_gone & (free_choices == NO_LABEL)) | fit.problem.lesson.only_taught
    choices = np.where(is_forced, forced_choices, np.where(is_new, NO_LABEL, free_choices))
    sureness = np.where(is_forced, forced.confidence, free.confidence)
    choices[:size], sureness[:size] = old.choices, old.confidence
    return replace(
        old, choices=choices.astype(np.int32), confidence=sureness, accuracy=free.accuracy
    )
