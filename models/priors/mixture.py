"""Mixtures whose partition has a prior of Gibbs type (Gnedin and Pitman, 2006).

With n utterances seated in k clusters, the next one joins a cluster of size m with weight m - σ,
or opens a new one with a weight that depends on n and k alone. That rule is all that a subclass
gives. The rest follows from ``p(z) = V(N, K) Π (1 - σ)(2 - σ)...(n_k - 1 - σ)``.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

from dialact.models.arrays import Array
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.gamma import log_rising
from dialact.models.hyperparameters import Value
from dialact.models.model import ExactModel
from dialact.models.seating import Room, Scalar, Slots
from dialact.models.transitions import Cells


class MixtureSeating(NamedTuple):
    """The rule for the last of N utterances: σ, and a new cluster's weight beside k others."""

    discount: Scalar
    new_cluster: Slots

    def weights(self, room: Room) -> Slots:
        """Return the prior of Neal's algorithm 3: n_k - σ, or the weight of a new cluster."""
        return room.seats(self.joining(room.sizes), self._opening(room.num_clusters))

    def joining(self, sizes: Slots) -> Slots:
        """Return the weight of joining clusters of these sizes."""
        return sizes - self.discount

    def split_ratio(self, num_clusters: Scalar, shares: tuple[Scalar, Scalar]) -> Scalar:
        """Return the prior odds that two utterances sit apart, where together they make k."""
        return self._opening(num_clusters) / (1 - self.discount)

    def _opening(self, num_clusters: Scalar) -> Scalar:
        return self.new_cluster[num_clusters.astype(np.uint32)]


@dataclass(frozen=True, kw_only=True)
class Mixture(ExactModel):
    """A mixture of Gibbs type. Give it `new_cluster_weight`, and `discount` unless that is 0."""

    discount = 0.0
    """σ, which must be below 1."""

    @abstractmethod
    def new_cluster_weight(self, seated: Value, clusters: Value) -> Value:
        """Return the weight of a new cluster, when `seated` utterances fill so many `clusters`.

        Either may be a NumPy array, and ``seated >= clusters >= 1``.
        """

    def log_coefficient(self, seated: int, clusters: int) -> float:
        """Return log V(N, K), by seating everyone together and then taking K - 1 of them out."""
        earlier = np.arange(1.0, seated)
        together = -np.log(earlier - self.discount + self.new_cluster_weight(earlier, 1)).sum()
        return float(together + np.log(self._openings(seated - 1, clusters)[1:]).sum())

    def seating(self, num_utterances: int, num_slots: int) -> MixtureSeating:
        """Return the rule for one utterance, given all the others."""
        weights = self._openings(num_utterances - 1, num_slots).astype(np.float32)
        return MixtureSeating._make((np.float32(self.discount), weights))

    def log_probability(self, cells: Cells, weights: Float[np.ndarray, " cluster"]) -> float:
        """Return log p(z)."""
        sizes = cells.counts
        within = log_rising(1 - self.discount, sizes - 1).sum()
        return float(self.log_coefficient(round(sizes.sum()), len(sizes)) + within)

    def predictive(self, counts: Real[np.ndarray, "1 cluster"]) -> Float[np.ndarray, "1 cluster"]:
        """Return the weights with which one more utterance would be seated."""
        weights = np.where(counts > 0, counts - self.discount, 0.0)
        weights[0, -1] = self._openings(round(counts.sum()), int(np.count_nonzero(counts)) + 1)[-1]
        return weights

    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Seat the utterances in turn."""
        size, discount = data.num_utterances, self.discount
        uniforms, firsts = rng.random(size), [0]
        points = np.zeros(size)
        # Whether an utterance opens a cluster depends only on how many are open.
        start, stretch = 1, 16
        while start < size:
            seated = np.arange(start, min(start + stretch, size))
            joining = seated - discount * len(firsts)
            total = joining + self.new_cluster_weight(seated, len(firsts))
            points[seated] = uniforms[seated] * total
            if len(opening := seated[points[seated] >= joining]):
                firsts.append(int(opening[0]))
                start, stretch = firsts[-1] + 1, 16 + start // len(firsts)
            else:
                start, stretch = start + stretch, 2 * stretch
        return _join_clusters(points, np.array(firsts), discount)

    def sample_log_weights(self, truncation: int) -> Float[Array, " cluster"]:
        """Declare the weights in a NumPyro program. A prior needs this only to have a program."""
        raise InputError(f"{type(self).__name__} has no program: give it sample_log_weights.")

    def _openings(self, seated: int, stop: int) -> Float[np.ndarray, " stop"]:
        """Return the weight of a new cluster beside 0 to ``stop - 1`` others.

        It is 1 where it cannot matter: in an empty room, and with more clusters than utterances.
        """
        weights, clusters = np.ones(stop), np.arange(1, min(stop, seated + 1))
        weights[clusters] = self.new_cluster_weight(seated, clusters) if len(clusters) else 1
        if not np.all(weights > 0):
            raise InputError(f"{type(self).__name__} gives a new cluster no positive weight.")
        return weights


def _join_clusters(
    points: Float[np.ndarray, " utterance"], firsts: Int[np.ndarray, " cluster"], discount: float
) -> Int[np.ndarray, " utterance"]:
    """Seat the utterances that open no cluster, given the first utterance of each.

    The weight m - σ is 1 for each member but the first, who has 1 - σ. So an utterance follows
    the earlier one on whose weight its point falls, and that leads back to a first member.
    """
    weights = np.ones(len(points))
    weights[firsts] -= discount
    followed = np.searchsorted(np.cumsum(weights), points, side="right")
    followed[firsts] = firsts
    while not np.array_equal(further := followed[followed], followed):
        followed = further
    return np.searchsorted(firsts, followed).astype(np.int32)
