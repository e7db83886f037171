"""Explicit parameters and counts of a mixture or HMM with a fixed number of states."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

from dialact.models.counts import transition_counts, view_totals, word_counts
from dialact.models.data import FREE, Dialogues
from dialact.models.model import Model
from dialact.models.transitions import by_context, rows_of

LEAST_LOG = -1e4
"""Log-probabilities stop here: draws from a sparse Dirichlet go far below float32."""

LEAST_LOG_RATIO = -46.0
"""No way into a state is rarer than 1e-20 of its likeliest, so float32 can divide by any."""


class Counts(NamedTuple):
    """Counts, or expected counts, of words and transitions. A mixture has the start row alone."""

    words: Float[np.ndarray, "word state"]
    transitions: Float[np.ndarray, "row state"]

    @classmethod
    def of(
        cls, model: Model, data: Dialogues, labels: Int[np.ndarray, " utterance"], num_states: int
    ) -> Self:
        """Count under a partition."""
        transitions = (
            transition_counts(data, labels, num_states)
            if model.sequential
            else np.bincount(labels, minlength=num_states)[None]
        )
        return cls(word_counts(data, labels, num_states), transitions)

    def reordered(self, order: Int[np.ndarray, " state"]) -> "Counts":
        """Return the counts with state ``order[k]`` renumbered ``k``."""
        rows = rows_of(order, len(by_context(self.transitions)), len(order))
        return Counts(self.words.take(order, axis=1), self.transitions[np.ix_(rows, order)])

    @property
    def sizes(self) -> Float[np.ndarray, " state"]:
        """The number of utterances in each state."""
        return np.asarray(self.transitions.sum(axis=0))


class Parameters(NamedTuple):
    """What a forward-backward pass needs. The weights need not be normalised.

    Attributes
    ----------
    log_words
        ``log φ``, times the model's power where the likelihood is tempered.
    log_transitions
        ``log π``, with the rows of `Counts`.
    pin_states
        The state of each pinned cluster.
    """

    log_words: Float[np.ndarray, "word state"]
    log_transitions: Float[np.ndarray, "row state"]
    pin_states: Int[np.ndarray, " pin"]

    def bounded(self) -> "Parameters":
        """Return the values that a pass in float32 uses."""
        log_transitions = np.maximum(self.log_transitions, LEAST_LOG)
        log_transitions = np.maximum(log_transitions, log_transitions.max(axis=0) + LEAST_LOG_RATIO)
        return Parameters(np.maximum(self.log_words, LEAST_LOG), log_transitions, self.pin_states)


def pinned_states(
    data: Dialogues, labels: Int[np.ndarray, " utterance"]
) -> Int[np.ndarray, " pin"]:
    """Return the state that holds each pinned cluster."""
    states = np.zeros(data.pins.max() + 1, np.int32)
    states[data.pins[data.pins != FREE]] = labels[data.pins != FREE]
    return states


def word_probabilities(
    views: Int[np.ndarray, " word"], pseudo_counts: Float[np.ndarray, "word state"]
) -> Float[np.ndarray, "word state"]:
    """Return the mean of each view's Dirichlet."""
    return np.asarray(pseudo_counts / view_totals(views, pseudo_counts)[views])
