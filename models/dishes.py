"""The restaurant of Crook et al. (2009), whose tables keep explicit word distributions: dishes.

Dishes are held as logarithms, because updates shrink an unused word's share geometrically.
"""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy.special import gammaln

from dialact.models.data import Dialogues
from dialact.models.errors import InputError


@dataclass(frozen=True)
class CrookModel:
    """The settings of the sampler of Crook et al. The paper gives a value for none of them.

    Attributes
    ----------
    concentration
        α. The default is the one at which the paper's random start has its 70 tables.
    smoothing
        The pseudo-count of every word in G0, the Dirichlet distribution of a new dish.
    learning_rate
        μ: how far an update moves a dish towards its customers.
    moves_per_update
        The number of moves between dish updates. None means as many as there are utterances.
    num_returns
        n: sampling stops once this many customers in a row go back to their own table.
    renormalise
        Whether an updated dish is scaled to sum to 1. The paper's formula leaves it at 1 + μ.
    """

    concentration: float = 9.0
    smoothing: float = 1.0
    learning_rate: float = 0.5
    moves_per_update: int | None = None
    num_returns: int = 1000
    renormalise: bool = True

    def __post_init__(self) -> None:
        for name in ("concentration", "smoothing"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be a positive number, not {getattr(self, name)}.")
        if not 0 <= self.learning_rate < 1:
            raise InputError(
                f"learning_rate must be 0 or more and below 1, not {self.learning_rate}."
            )
        for name in ("moves_per_update", "num_returns"):
            value = getattr(self, name)
            if value is not None and not (1 <= value < 2**31 and value % 1 == 0):
                raise InputError(f"{name} must be a positive whole number, not {value}.")


def draw_log_dish(
    rng: np.random.Generator, pseudo_counts: Float[np.ndarray, " word"]
) -> Float[np.ndarray, " word"]:
    """Draw log φ for φ ~ Dirichlet(pseudo_counts), with no underflow at small pseudo-counts."""
    log_gammas = np.log(rng.standard_gamma(pseudo_counts + 1))
    log_gammas -= rng.standard_exponential(len(pseudo_counts)) / pseudo_counts
    log_gammas -= log_gammas.max()
    return np.asarray(log_gammas - np.log(np.exp(log_gammas).sum()))


def dish_log_likelihood(
    log_dishes: Float[Array, "word table"],
    tokens: Int[Array, " token"],
    start: Int[Array, ""],
    stop: Int[Array, ""],
) -> Float[Array, " table"]:
    """Return log p(x_i | φ_j) at every table j, for the utterance ``tokens[start:stop]``."""

    def add_word(token: Int[Array, ""], total: Float[Array, " table"]) -> Float[Array, " table"]:
        return jnp.add(total, log_dishes[tokens[token]])

    total: Array = jax.lax.fori_loop(start, stop, add_word, jnp.zeros_like(log_dishes[0]))
    return total


def new_dish_log_marginal(data: Dialogues, smoothing: float) -> Float[np.ndarray, " utterance"]:
    """Return log p(x_i), the mean of p(x_i | φ) over φ ~ G0, for every utterance."""
    terms = data.counts().astype(float)
    terms.data = gammaln(terms.data + smoothing) - gammaln(smoothing)
    total = smoothing * data.num_words
    return np.asarray(terms.sum(axis=1) + gammaln(total) - gammaln(total + data.lengths))


def update_dishes(
    log_dishes: Float[Array, "word table"],
    histograms: Float[Array, "word table"],
    sizes: Float[Array, " table"],
    learning_rate: float,
    renormalise: bool,
) -> Float[Array, "word table"]:
    """Move each dish towards its customers: φ_i ← φ_i + μ / m_i Σ_j H(x_j).

    `histograms` is Σ_j H(x_j) at each table, where H(x) is x's word counts over its length.
    """
    step = learning_rate * histograms / jnp.maximum(sizes, 1)
    log_dishes = jnp.logaddexp(log_dishes, jnp.log(step))
    return log_dishes - jnp.log1p(step.sum(axis=0)) if renormalise else log_dishes
