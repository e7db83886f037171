"""What the priors say of the number of clusters, and how much the answer owes to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.evaluation.convergence.diagnosis import Diagnosis
from dialact.evaluation.convergence.verdict import MIN_ESS
from dialact.inference.draws import Draws
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.hyperparameters import Hyperprior
from dialact.models.model import Model
from dialact.models.simulate import prior_partition

MAX_PARETO_K = 0.7
"""Above this, importance sampling is unreliable (Vehtari et al. 2024)."""


def prior_num_clusters(
    model: Model, data: Dialogues, num_draws: int = 1000, seed: int = 0
) -> Int[np.ndarray, " draw"]:
    """Draw the number of clusters that the model expects in these dialogues, before any words."""
    rng = np.random.default_rng(seed)
    return np.array([prior_partition(rng, model, data).max() + 1 for _ in range(num_draws)])


class Sensitivity(NamedTuple):
    """The posterior mean of the number of clusters if one prior had been different.

    Attributes
    ----------
    hyperparameter, prior_mean
        Whose prior is changed, and its new mean. A Gamma keeps its shape.
    num_clusters, shift
        The reweighted posterior mean, and how far it is from that under the fit's own priors.
    pareto_k, ess
        The tail shape of the importance weights, and the effective draws left after weighting.
    reliable
        Whether the chains agree and the weights pass both checks. If not, fit again under that
        prior: reweighting cannot reach what the chains never visited.
    """

    hyperparameter: str
    prior_mean: float
    num_clusters: float
    shift: float
    pareto_k: float
    ess: float
    reliable: bool


def sensitivity(
    draws: Draws, model: Model | None, diagnosis: Diagnosis, factors: tuple[float, ...] = (0.25, 4)
) -> list[Sensitivity]:
    """Reweight the draws as if each hyperprior's mean were multiplied by each factor in turn."""
    from arviz_stats.base.array import array_stats

    if model is None or diagnosis.target not in ("posterior", "tempered"):
        raise InputError("Sensitivity to the priors needs Gibbs draws from an exact model.")
    if diagnosis.status == "too_short":
        raise InputError("The run is too short to reweight. Run more sweeps.")
    if not all(0 < factor < np.inf and factor != 1 for factor in factors):
        raise InputError(f"The factors must be positive and other than 1, not {factors}.")
    counts = draws.sampled("num_clusters").ravel()
    rows = []
    for name, prior, values, independent in _resampled(draws, model, diagnosis):
        for factor in factors:
            other = prior.scaled(factor)
            log_weights = np.sum(other.log_density(values) - prior.log_density(values), axis=0)
            # A Metropolis step repeats its value, and ArviZ cannot fit a tail to ties.
            log_weights += np.random.default_rng(0).uniform(0, 1e-9, len(log_weights))
            weights = np.exp(log_weights - log_weights.max())
            weights /= weights.sum()
            pareto_k = float(array_stats.pareto_khat(weights[None], r_eff=1, tail="right"))
            ess = float(independent / len(weights) / (weights @ weights))
            mean = float(weights @ counts)
            reliable = diagnosis.interval is not None and pareto_k < MAX_PARETO_K and ess >= MIN_ESS
            shift = mean - float(counts.mean())
            rows.append(Sensitivity(name, other.mean, mean, shift, pareto_k, ess, reliable))
    if not rows:
        raise InputError("Every hyperparameter of this fit is fixed. Fit again with other values.")
    return rows


def _resampled(
    draws: Draws, model: Model, diagnosis: Diagnosis
) -> Iterator[tuple[str, Hyperprior, Float[np.ndarray, "view draw"], float]]:
    """Yield each hyperprior, the draws under it, and the least ESS that bears on it."""
    for name, prior in model.inferred.items():
        traces = [key for key in draws.trace if re.fullmatch(rf"{name}(_\d+)?", key)]
        if traces:
            values = np.array([draws.sampled(key).ravel() for key in traces])
            sizes = [diagnosis.quantities[key].ess_bulk for key in [*traces, "num_clusters"]]
            yield name, prior, values, min([values.shape[1], *filter(None, sizes)])
