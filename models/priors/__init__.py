"""Priors over partitions, one to a file. A new mixture subclasses `Mixture`."""

from dialact.models.hyperparameters import (
    BELOW_ONE,
    POSITIVE,
    BetaPrior,
    GammaPrior,
    hyperparameter,
)
from dialact.models.priors.mixture import Mixture

__all__ = ["BELOW_ONE", "POSITIVE", "BetaPrior", "GammaPrior", "Mixture", "hyperparameter"]
