"""Mixtures whose partition has a prior of Gibbs type (Gnedin and Pitman, 2006).

With n utterances seated in k clusters, the next one joins a cluster of size m with weight m - σ,
or opens a new one with a weight that depends on n and k alone. That rule is all that a subclass
gives. The rest follows from ``p(z) = V(N, K) Π (1 - σ)(2 - σ)...(n_k - 1 - σ)``.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int, Real

from dialact.models.arrays import Array, library_of, sum_below, where
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.gamma import log_gamma_ratio
from dialact.models.hyperparameters import Value
from dialact.models.model import ExactModel
from dialact.models.seating import Room, Scalar, Slots


class MixtureSeating(NamedTuple):
    """The rule for the last of N utterances.

    Attributes
    ----------
    discount, new_cluster
        σ, and the weight of a new cluster beside k others.
    log_together
        log V(N, 1).
    """

    discount: Scalar
    new_cluster: Slots
    log_together: Scalar

    def weights(self, room: Room) -> Slots:
        """Return the prior of Neal's algorithm 3: n_k - σ, or the weight of a new cluster."""
        return room.seats(self.joining(room.sizes), self._opening(room.num_clusters))

    def joining(self, sizes: Slots) -> Slots:
        """Return the weight of joining clusters of these sizes."""
        return sizes - self.discount

    def split_ratio(self, num_clusters: Scalar, shares: tuple[Scalar, Scalar]) -> Scalar:
        """Return the prior odds that two utterances sit apart, where together they make k."""
        return self._opening(num_clusters) / (1 - self.discount)

    def log_probability(self, sizes: Real[Any, " slot"]) -> Scalar:
        """Return log p(z), by seating everyone together and then taking K - 1 of them out."""
        xp = library_of(sizes)
        others = xp.arange(len(self.new_cluster))
        opened = where((others > 0) & (others < xp.sum(sizes > 0)), self.new_cluster, 1)
        joined, first = xp.maximum(sizes - 1, 0), 1 - xp.float64(self.discount)
        within = log_gamma_ratio(first + joined, first, joined).sum()
        whole: Scalar = self.log_together + xp.log(xp.float64(opened)).sum() + within
        return whole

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

        Either may be an array, and ``seated >= clusters >= 1``. If a hyperparameter can have a
        prior, JAX traces this, so keep to arithmetic and `jax.numpy`.
        """

    def log_together(self, size: Value) -> Value:
        """Return log V(N, 1), which is minus the logarithm of each later utterance's total."""
        xp = library_of(size)

        def log_excess(seated: Value) -> Value:
            excess = (self.new_cluster_weight(seated, 1) - self.discount) / seated
            return xp.log1p(xp.float32(excess)).astype(float)

        return -sum_below(size, log_excess) - log_gamma_ratio(1.0 * size, 1.0, size - 1.0)

    def seating(self, num_utterances: Value, num_slots: int) -> MixtureSeating:
        """Return the rule for one utterance, given all the others."""
        xp, weights = library_of(num_utterances), self._openings(num_utterances - 1, num_slots)
        log_together = xp.float64(self.log_together(num_utterances))
        return MixtureSeating(xp.float32(self.discount), xp.float32(weights), log_together)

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

    def _openings(self, seated: Value, stop: int) -> Float[Any, " stop"]:
        """Return the weight of a new cluster beside 0 to ``stop - 1`` others.

        It is 1 where it cannot matter: in an empty room, and with more clusters than utterances.
        """
        xp = library_of(seated)
        clusters, least = xp.arange(stop), xp.maximum(seated, 1)
        weights = self.new_cluster_weight(1.0 * least, 1.0 * xp.clip(clusters, 1, least))
        weights = xp.where((clusters > 0) & (clusters <= seated), weights, 1.0)
        if xp is np and not np.all(weights > 0):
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
