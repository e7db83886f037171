"""The Dirichlet process mixture, whose partition follows the Chinese restaurant process."""

from dataclasses import dataclass

from jaxtyping import Float

from dialact.models.arrays import Array
from dialact.models.hyperparameters import POSITIVE, GammaPrior, Value, hyperparameter
from dialact.models.model import CONCENTRATION
from dialact.models.priors.mixture import Mixture


@dataclass(frozen=True, kw_only=True)
class DirichletProcess(Mixture):
    """An utterance joins a cluster in proportion to its size, or opens one with weight γ."""

    concentration: float = hyperparameter(1.0, POSITIVE, CONCENTRATION)
    concentration_prior: GammaPrior | None = GammaPrior(1.0, 0.5)

    has_sticks = True

    def new_cluster_weight(self, seated: Value, clusters: Value) -> Value:
        """Return γ."""
        return self.concentration

    def sample_log_weights(self, truncation: int) -> Float[Array, " cluster"]:
        """Draw from GEM(γ): each break takes a Beta(1, γ) share of what is left."""
        from dialact.models import sites

        return sites.stick_breaking(1, sites.hyperparameter(self, "concentration"), truncation)
