"""The seating rules of Higashinaka et al. (2011), to the letter and in their symbols.

Neither is the conditional of a joint distribution. Where one is needed, for the log joint and for
prediction, each answers as the Dirichlet priors that it resembles.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

from dialact.models.arrays import Array, where
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.hyperparameters import POSITIVE, Value, hyperparameter
from dialact.models.model import CONCENTRATION, SMOOTHING, Model
from dialact.models.priors.dirichlet_process import DirichletProcess
from dialact.models.seating import Room, Scalar, Seating, Slots


@dataclass(frozen=True, kw_only=True)
class ChineseRestaurant(Model):
    """Section 2.2: n(t) for an occupied table, and α for a new one.

    This prior is the Dirichlet process. The paper departs from `dpmm` in its emission term.
    """

    concentration: float = hyperparameter(0.1, POSITIVE, CONCENTRATION)
    smoothing: Value = hyperparameter(0.01, POSITIVE, SMOOTHING)

    @property
    def _process(self) -> DirichletProcess:
        return _PROCESS.at(concentration=self.concentration)

    def seating(self, num_utterances: int, num_slots: int) -> Seating:
        """Return the rule. The denominator N + α is common to all tables."""
        return self._process.seating(num_utterances, num_slots)

    def predictive(self, counts: Real[np.ndarray, "1 table"]) -> Float[np.ndarray, "1 table"]:
        """Return the weights with which one more utterance would be seated."""
        return self._process.predictive(counts)

    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Seat the utterances in turn."""
        return self._process.draw_partition(rng, data)


_PROCESS = DirichletProcess()


class InfiniteHmmSeating(NamedTuple):
    """The paper's α and γ, and its formulas for a table between two others."""

    concentration: Scalar
    transition_floor: Scalar

    def transition(self, count: Slots, total: Slots | Scalar, room: Room) -> Slots:
        """Return P(t_j, t_k) = (transitions(t_j, t_k) + γ) / (Σ transitions(t_j, t_l) + Kγ + α)."""
        floor = self.transition_floor
        return (count + floor) / (total + room.num_clusters * floor + self.concentration)

    def new_table(self, total: Scalar) -> Scalar:
        """Return P(t_j, t_new) P(t_new, t_k) = α / (Σ transitions(t_j, t_l) + α) × 1."""
        return self.concentration / (total + self.concentration)

    def pseudo_count(self, weight: Slots, stays: Array) -> Scalar:
        """Return γ, as the prior of a transition in the chain that the rule resembles."""
        return self.transition_floor

    def pseudo_total(self, leaves_a_state: Array, num_clusters: Scalar) -> Scalar:
        """Return Kγ, the sum of that prior over the tables in use."""
        return num_clusters * self.transition_floor

    def weights(self, room: Room) -> Slots:
        """Return P(t_previous, t) P(t, t_next)."""
        near = room.neighbours
        assert near is not None
        enter = self.transition(near.entering, near.entering_total, room)
        leave = self.transition(near.leaving, near.leaving_totals, room)
        occupied = enter * where(near.has_next, leave, 1)
        return room.seats(occupied, self.new_table(near.entering_total))


@dataclass(frozen=True, kw_only=True)
class InfiniteHmm(Model):
    """Section 2.3: a table is weighed by the transitions into it and out of it."""

    concentration: float = hyperparameter(0.1, POSITIVE, CONCENTRATION)
    smoothing: Value = hyperparameter(0.01, POSITIVE, SMOOTHING)
    transition_floor: float = hyperparameter(0.01, POSITIVE, "the pseudo-count of a transition")

    sequential = True

    def seating(self, num_utterances: int, num_slots: int) -> InfiniteHmmSeating:
        """Return the rule."""
        values = np.array([self.concentration, self.transition_floor], np.float32)
        return InfiniteHmmSeating(*values)

    def predictive(self, counts: Real[np.ndarray, "row table"]) -> Float[np.ndarray, "row table"]:
        """Add γ for each table in use, and α for a new one."""
        prior = np.where(counts.any(axis=0), self.transition_floor, 0.0)
        prior[-1] = self.concentration
        return np.asarray(counts + prior)

    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Refuse, since the rule looks at the next utterance as well as the last."""
        raise InputError("The paper's iHMM rule has no prior to draw from. Use hdp-hmm.")
