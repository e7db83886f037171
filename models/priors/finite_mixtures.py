"""The mixture of finite mixtures (Miller and Harrison, 2018).

There are C components, with C geometric and their weights a symmetric Dirichlet(δ). The clusters
are the components that some utterance uses. Unlike a Dirichlet process, this prior does not
expect ever more tiny clusters as the corpus grows.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from jaxtyping import Float, Int
from scipy.special import logsumexp, softmax

from dialact.models.arrays import Array
from dialact.models.data import Dialogues
from dialact.models.gamma import log_rising
from dialact.models.hyperparameters import POSITIVE, Domain, Value, hyperparameter
from dialact.models.priors.mixture import Mixture

_MEANS = Domain("a number above 1 and at most 1,000", float, lambda value: 1 < value <= 1000)


@dataclass(frozen=True, kw_only=True)
class FiniteMixtures(Mixture):
    """An utterance joins a cluster with weight n_k + δ. The defaults are those of the paper."""

    mean_components: float = hyperparameter(
        10.0, _MEANS, "the prior mean of the number of components"
    )
    weight_concentration: float = hyperparameter(
        1.0, POSITIVE, "how alike the components' weights are"
    )

    @property
    def discount(self) -> float:  # type: ignore[override]
        """σ = -δ."""
        return -self.weight_concentration

    def new_cluster_weight(self, seated: Value, clusters: Value) -> Value:
        """Return V(n + 1, k + 1) / V(n + 1, k)."""
        log_coefficient = np.vectorize(self.log_coefficient)
        more, same = (log_coefficient(seated + 1, clusters + extra) for extra in (1, 0))
        return np.exp(more - same)

    def log_coefficient(self, seated: int, clusters: int) -> float:
        """Return log V(N, K), which is δ^K times the paper's V_N(K)."""
        return _log_coefficient(self.mean_components, self.weight_concentration, seated, clusters)

    def log_together(self, size: Value) -> Value:
        """Return log V(N, 1)."""
        return self.log_coefficient(size, 1)

    def draw_latent(
        self,
        uniforms: Float[np.ndarray, " draw"],
        num_utterances: int,
        num_clusters: Int[np.ndarray, " draw"],
    ) -> dict[str, np.ndarray]:
        """Draw the number of components, given the number of clusters."""
        components = num_clusters.copy()
        for number in np.unique(num_clusters).tolist():
            terms = _log_terms(
                self.mean_components, self.weight_concentration, num_utterances, number
            )
            chosen = num_clusters == number
            components[chosen] += np.cumsum(softmax(terms)).searchsorted(uniforms[chosen])
        return {"num_components": components}

    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Draw the components and their weights, and then each utterance's component."""
        size = rng.geometric(1 / self.mean_components)
        weights = rng.dirichlet(np.full(size, self.weight_concentration))
        components = rng.choice(size, data.num_utterances, p=weights)
        _, firsts, labels = np.unique(components, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(firsts)).astype(np.int32)[labels]

    def sample_log_weights(self, truncation: int) -> Float[Array, " cluster"]:
        """Draw C, up to `truncation`, and renormalise the first C parts of a Dirichlet."""
        import jax
        import numpyro

        from dialact.models import sites

        log_prior = _log_prior(self.mean_components, np.arange(1, truncation + 1))
        last = numpyro.sample("last_component", numpyro.distributions.Categorical(logits=log_prior))
        numpyro.deterministic("num_components", last + 1)
        parts = sites.log_dirichlet("log_parts", np.full(truncation, self.weight_concentration))
        used = jax.numpy.where(np.arange(truncation) <= last, parts, sites.RULED_OUT)
        return jax.nn.log_softmax(used)


def _log_prior(mean: float, components: Int[np.ndarray, " count"]) -> Float[np.ndarray, " count"]:
    """Return log p(C) of a geometric distribution on 1, 2, ..."""
    return np.asarray((components - 1) * math.log1p(-1 / mean) - math.log(mean))


@lru_cache(256)
def _log_terms(mean: float, delta: float, seated: int, clusters: int) -> Float[np.ndarray, " term"]:
    """Return log [p(C) C! / (C - K)! δ^K / (δC)^(N)] for C = K, K + 1, ..., while it matters."""
    components = clusters + np.arange(64)
    while True:
        terms = _log_prior(mean, components) + clusters * math.log(delta)
        terms += log_rising(components - clusters + 1, clusters)
        terms -= log_rising(delta * components, seated)
        if terms[-1] < terms.max() - 50:
            return np.asarray(terms)
        components = clusters + np.arange(4 * len(components))


@lru_cache(2**16)
def _log_coefficient(mean: float, delta: float, seated: int, clusters: int) -> float:
    return float(logsumexp(_log_terms(mean, delta, int(seated), int(clusters))))
