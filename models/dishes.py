"""The restaurant of Crook et al. (2009), whose tables keep explicit word distributions: dishes.

Dishes are held as logarithms, because updates shrink an unused word's share geometrically.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from dialact.models.arrays import Array, library_of
from dialact.models.data import Dialogues
from dialact.models.gamma import log_rising
from dialact.models.hyperparameters import (
    BELOW_ONE,
    COUNT,
    POSITIVE,
    SWITCH,
    Declared,
    hyperparameter,
)
from dialact.models.model import CONCENTRATION, SMOOTHING


@dataclass(frozen=True)
class CrookModel(Declared):
    """The settings of the sampler of Crook et al. The paper gives a value for none of them.

    Attributes
    ----------
    concentration
        The paper's α. The default is the one at which its random start has 70 tables.
    smoothing
        The pseudo-count of every word in G0, the Dirichlet distribution of a new dish.
    learning_rate, num_returns
        The paper's μ and n.
    moves_per_update
        None means as many as there are utterances.
    renormalise
        The paper's formula leaves an updated dish at a sum of 1 + μ.
    """

    concentration: float = hyperparameter(9.0, POSITIVE, CONCENTRATION)
    smoothing: float = hyperparameter(1.0, POSITIVE, SMOOTHING)
    learning_rate: float = hyperparameter(0.5, BELOW_ONE, "how far an update moves a dish")
    moves_per_update: int | None = hyperparameter(None, COUNT, "the moves between dish updates")
    num_returns: int = hyperparameter(
        1000, COUNT, "stop once this many customers in a row go back to their own table"
    )
    renormalise: bool = hyperparameter(
        True, SWITCH, "whether an updated dish is scaled to sum to 1"
    )


def new_dish_log_marginal(data: Dialogues, smoothing: float) -> Float[np.ndarray, " utterance"]:
    """Return log p(x_i), the mean of p(x_i | φ) over φ ~ G0, for every utterance."""
    terms = data.counts().astype(float)
    terms.data = log_rising(smoothing, terms.data)
    total = smoothing * data.num_words
    return np.asarray(terms.sum(axis=1) - log_rising(total, data.lengths))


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
    jnp = library_of(log_dishes)
    step = learning_rate * histograms / jnp.maximum(sizes, 1)
    updated: Array = jnp.logaddexp(log_dishes, jnp.log(step))
    if renormalise:
        updated -= jnp.log1p(step.sum(axis=0))
    return updated
