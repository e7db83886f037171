"""The models by name. A new prior needs a line in `MODELS`, and nothing else outside its file."""

import math
from dataclasses import dataclass, replace

from dialact.models.dishes import CrookModel
from dialact.models.hyperparameters import COUNT, BetaPrior, Declared, GammaPrior, hyperparameter
from dialact.models.model import Model
from dialact.models.priors.dirichlet_process import DirichletProcess
from dialact.models.priors.finite_mixtures import FiniteMixtures
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.priors.higashinaka import ChineseRestaurant, InfiniteHmm
from dialact.models.priors.pitman_yor import PitmanYor

__all__ = ["CATALOGUE", "MODELS", "BetaPrior", "Centroids", "GammaPrior", "Model", "acts_power"]


def acts_power(num_utterances: int = 3000) -> float:
    """Return the default ζ of `acts`.

    It falls slowly as the corpus grows, since more data would turn ever smaller faults of the
    model into states of their own.
    """
    return round(0.55 * math.pow(num_utterances / 3000, -0.025), 2)


MODELS: dict[str, Model] = {
    name: replace(model, name=name)
    for name, model in {
        "acts": HierarchicalProcess(base="frequency", power=acts_power()),
        "hdp-hmm": HierarchicalProcess(),
        "dpmm": DirichletProcess(),
        "pitman-yor": PitmanYor(),
        "mfm": FiniteMixtures(),
        "ihmm": InfiniteHmm(),
        "crp": ChineseRestaurant(),
    }.items()
}
"""The models of the collapsed sampler."""


@dataclass(frozen=True)
class Centroids(Declared):
    """The one setting of K-means."""

    num_clusters: int | None = hyperparameter(
        None, COUNT, "the number of clusters, which it must be told"
    )


CATALOGUE: dict[str, Declared] = {**MODELS, "crook": CrookModel(), "kmeans": Centroids()}
"""Those, and the two that have an algorithm of their own."""
