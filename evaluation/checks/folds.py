"""K-fold cross-validation over whole dialogues, scored through a method's partitions alone."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import logsumexp

from dialact.evaluation.checks.pointwise import hyperparameters_at
from dialact.inference.draws import Draws
from dialact.inference.predict import log_predictives
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.model import Model

NUM_PARTITIONS = 8
"""How many of a method's partitions enter a score."""


class Predictive(NamedTuple):
    """The log-probability of each dialogue's words.

    Attributes
    ----------
    averaged
        With the probabilities averaged over partitions, as a posterior predictive is.
    single
        Under one partition, on average. This gains nothing from chains in different modes.
    """

    averaged: Float[np.ndarray, " dialogue"]
    single: Float[np.ndarray, " dialogue"]


def assign_folds(data: Dialogues, num_folds: int, seed: int) -> Int[np.ndarray, " dialogue"]:
    """Share the dialogues out at random between so many folds, or one to each if they are fewer."""
    if data.num_dialogues < 2:
        raise InputError("Cross-validation holds out whole dialogues, so it needs at least two.")
    if len(data.tokens) == 0:
        raise InputError("The dialogues have no words to predict.")
    return np.random.default_rng(seed).permutation(data.num_dialogues) % num_folds


def spread(draws: Draws) -> tuple[np.ndarray, ...]:
    """Pick `NUM_PARTITIONS` partitions evenly, and return their chains and their places there."""
    num_chains, num_kept, _ = draws.partitions.shape
    picks = np.unique(np.linspace(num_chains * num_kept - 1, 0, NUM_PARTITIONS, False).round())
    return np.divmod(picks.astype(int), num_kept)


def predictive(model: Model, train: Dialogues, draws: Draws, test: Dialogues) -> Predictive:
    """Score dialogues under the draws of any method."""
    picks = zip(*spread(draws), strict=True)
    partitions = [(draws.partitions[pick], hyperparameters_at(draws, *pick)) for pick in picks]
    values = log_predictives(model, train, partitions, test)
    return Predictive(logsumexp(values, axis=0) - np.log(len(values)), values.mean(axis=0))


def by_dialogue(
    folds: Int[np.ndarray, " dialogue"], by_fold: list[Float[np.ndarray, " held_out"]]
) -> Float[np.ndarray, " dialogue"]:
    """Put the values of each fold's dialogues back in the corpus's order."""
    values = np.empty(len(folds))
    values[np.argsort(folds, kind="stable")] = np.concatenate(by_fold)
    return values
