"""The Pitman–Yor mixture (Pitman and Yor, 1997), whose cluster sizes have a power-law tail."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from dialact.models.arrays import Array
from dialact.models.hyperparameters import (
    BELOW_ONE,
    POSITIVE,
    BetaPrior,
    GammaPrior,
    Value,
    hyperparameter,
)
from dialact.models.model import CONCENTRATION
from dialact.models.priors.mixture import Mixture


@dataclass(frozen=True, kw_only=True)
class PitmanYor(Mixture):
    """Each cluster hands a discount σ of its weight to a new one. At σ = 0 this is the DP."""

    concentration: float = hyperparameter(1.0, POSITIVE, CONCENTRATION)
    concentration_prior: GammaPrior | None = GammaPrior(1.0, 0.5)
    discount: float = hyperparameter(0.1, BELOW_ONE, "how heavy the tail of small clusters is")
    discount_prior: BetaPrior | None = BetaPrior(1.0, 1.0)

    def new_cluster_weight(self, seated: Value, clusters: Value) -> Value:
        """Return γ + σ k."""
        return self.concentration + self.discount * clusters

    def sample_log_weights(self, truncation: int) -> Float[Array, " cluster"]:
        """Break a stick: break k takes a Beta(1 - σ, γ + σ k) share of what is left."""
        from dialact.models import sites

        concentration = sites.hyperparameter(self, "concentration")
        discount = sites.hyperparameter(self, "discount")
        rest = concentration + discount * np.arange(1, truncation)
        return sites.stick_breaking(1 - discount, rest, truncation)
