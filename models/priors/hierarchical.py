"""The sticky HDP-HMM (Teh et al., 2006; Fox et al., 2011).

Global weights β follow GEM(γ). Each row of transitions is a Dirichlet process around them, with
concentration α and an extra mass κ on staying in its own state.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real
from scipy.special import digamma

from dialact.models import transitions
from dialact.models.arrays import Array, library_of, where
from dialact.models.data import Dialogues
from dialact.models.hyperparameters import NOT_NEGATIVE, POSITIVE, GammaPrior, hyperparameter
from dialact.models.model import CONCENTRATION, ExactModel
from dialact.models.seating import Room, Scalar, Slots
from dialact.models.transitions import START, Cells

Number = Any
"""A scalar, or a NumPy or JAX array: the formulas are plain arithmetic."""


class Franchise(NamedTuple):
    """γ, α and κ, with the formulas that need nothing else. They may be floats or JAX scalars."""

    concentration: Number
    transition_concentration: Number
    stickiness: Number

    def pseudo_count(self, weight: Number, stays: Number = 0) -> Number:
        """Return α β_k + κ [j = k], the prior of a transition from state j to state k."""
        return self.transition_concentration * weight + self.stickiness * stays

    def pseudo_total(self, leaves_a_state: Number = 1, num_clusters: Number = None) -> Number:
        """Return α + κ, the sum of a row's pseudo-counts at any K. The start row has no κ."""
        return self.pseudo_count(1, leaves_a_state)

    def weights(self, room: Room) -> Slots:
        """Return the conditional of a state, given β: the direct assignment of Teh et al.

        With j before and l after, it is (n_jk + α β_k + κ [j = k]) times
        (n_kl + α β_l + κ [k = l] + [j = k = l]) / (n_k· + α + κ + [j = k]).
        """
        near = room.neighbours
        assert near is not None
        weights = room.seats(near.weights, near.unused_weight)
        enter: Slots = near.entering + self.pseudo_count(weights, near.is_previous)
        leave = near.leaving + self.pseudo_count(near.next_weight, near.is_next)
        leave += near.same_row * near.is_next
        leave /= near.leaving_totals + near.same_row + self.pseudo_total()
        return enter * where(near.has_next, leave, 1)

    def split_ratio(self, num_clusters: Scalar, shares: tuple[Scalar, Scalar]) -> Scalar:
        """Return the prior odds of a state's global weight being cut into these two shares.

        The density of the weights gains γ β / (β_0 β_1), and going over to shares multiplies by β.
        """
        ratio: Scalar = self.concentration / (shares[0] * shares[1])
        return ratio


@dataclass(frozen=True, kw_only=True)
class HierarchicalProcess(ExactModel):
    """A Markov chain within each dialogue, over an unbounded number of states."""

    concentration: float = hyperparameter(1.0, POSITIVE, CONCENTRATION)
    concentration_prior: GammaPrior | None = GammaPrior(1.0, 0.5)
    transition_concentration: float = hyperparameter(
        5.0, POSITIVE, "how closely the transition rows follow the global weights"
    )
    transition_concentration_prior: GammaPrior | None = GammaPrior(1.0, 0.1)
    stickiness: float = hyperparameter(0.0, NOT_NEGATIVE, "extra prior mass on staying in a state")

    sequential = True
    has_sticks = True

    @property
    def franchise(self) -> Franchise:
        """γ, α and κ."""
        return Franchise(self.concentration, self.transition_concentration, self.stickiness)

    def seating(self, num_utterances: int, num_slots: int) -> Franchise:
        """Return γ, α and κ in single precision."""
        return Franchise(*map(library_of(*self.franchise).float32, self.franchise))

    def row_pseudo_counts(
        self, weights: Float[np.ndarray, " state"], num_rows: int
    ) -> Float[np.ndarray, "row state"]:
        """Return the Dirichlet prior of every row."""
        size = len(weights)
        stays = transitions.stays(np.arange(num_rows)[:, None], np.arange(size), size)
        return np.asarray(self.franchise.pseudo_count(weights, stays))

    def row_pseudo_totals(self, num_rows: int) -> Float[np.ndarray, " row"]:
        """Return the sum of each row's prior, with the states that are not in use."""
        return np.asarray(self.franchise.pseudo_total(np.arange(num_rows) != START))

    def log_probability(self, cells: Cells, weights: Float[np.ndarray, " state"]) -> float:
        """Return log p(z | β)."""
        pseudo_counts = self.franchise.pseudo_count(weights[cells.clusters], cells.stays)
        return cells.log_marginal(pseudo_counts, self.row_pseudo_totals(len(cells.totals)))

    def expected_tables(
        self, cells: Cells, weights: Float[np.ndarray, " state"]
    ) -> Float[np.ndarray, " state"]:
        """Return E[m_k | β] = Σ_j α β_k (ψ(α β_k + κ [j = k] + n_jk) - ψ(α β_k + κ [j = k]))."""
        prior = self.franchise.pseudo_count(weights[cells.clusters], cells.stays)
        slopes = digamma(prior + cells.counts) - digamma(prior)
        by_state = np.bincount(cells.clusters, slopes, len(weights))
        return np.asarray(self.franchise.pseudo_count(weights) * by_state)

    def predictive(self, counts: Real[np.ndarray, "row state"]) -> Float[np.ndarray, "row state"]:
        """Add each row's prior to its counts, with β at the fixed point of β ∝ (E[m | β], γ)."""
        cells = Cells.of(counts)
        weights = np.full(counts.shape[1], 1 / (len(np.unique(cells.clusters)) + 1))
        for _ in range(10):
            weights = self.expected_tables(cells, weights)
            weights[-1] = self.concentration
            weights /= weights.sum()
        return np.asarray(counts + self.row_pseudo_counts(weights, len(counts)))

    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Walk the Chinese restaurant franchise, which integrates out β and the rows.

        A transition copies an earlier one from its row, or stays put with weight κ, or with weight
        α asks the franchise, which in turn copies one of its earlier answers or opens a state.
        """
        rows: defaultdict[tuple[int, int] | None, list[int]] = defaultdict(list)
        answers: list[int] = []
        labels = []
        state = num_states = 0
        gamma, alpha, kappa = self.franchise
        uniforms = rng.random(data.num_utterances).tolist()
        steps = zip(data.starts.tolist(), data.contexts.tolist(), uniforms, strict=True)
        for opens, context, uniform in steps:
            row, stay = (rows[None], 0.0) if opens else (rows[context, state], kappa)
            choice = uniform * (len(row) + stay + alpha)
            if choice < len(row):
                state = row[int(choice)]
            elif choice >= len(row) + stay:
                answer = int(rng.random() * (len(answers) + gamma))
                state = answers[answer] if answer < len(answers) else num_states
                num_states += state == num_states
                answers.append(state)
            row.append(state)
            labels.append(state)
        return np.array(labels, np.int32)

    def sample_log_weights(self, truncation: int) -> Float[Array, " state"]:
        """Draw the global weights from GEM(γ)."""
        from dialact.models import sites

        return sites.stick_breaking(1, sites.hyperparameter(self, "concentration"), truncation)
