"""Updates of the hyperparameters given a partition.

They cost as much as there are non-zero counts, so they run in NumPy, in double precision.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.inference.kernel import Statistics
from dialact.models.catalogue import GammaPrior, Model
from dialact.models.emission import Evidence, log_likelihood

LEAST_VALUE = 1e-6
"""Resampled hyperparameters stay above this, where float32 still holds the seating weights."""


class Hyperparameters(NamedTuple):
    """The current values of the fields of `Model` that may have a prior."""

    concentration: float
    transition_concentration: float
    smoothing: Float[np.ndarray, " view"]

    def resampled(self, model: Model) -> Statistics:
        """Return, by their names in a trace, the values that have a prior in `model`."""
        values = {}
        if model.concentration_prior:
            values["concentration"] = self.concentration
        if model.sequential and model.transition_concentration_prior:
            values["transition_concentration"] = self.transition_concentration
        if model.smoothing_prior:
            for view, value in enumerate(self.smoothing.tolist()):
                values["smoothing" if len(self.smoothing) == 1 else f"smoothing_{view}"] = value
        return values


def log_gamma_variates(
    rng: np.random.Generator, shapes: Float[np.ndarray, " *any"]
) -> Float[np.ndarray, " *any"]:
    """Draw log Gamma(shape, 1), which stays finite where the variate itself would underflow."""
    boosted = np.log(rng.standard_gamma(shapes + 1))
    return np.asarray(boosted - rng.standard_exponential(shapes.shape) / shapes)


def sample_table_counts(
    rng: np.random.Generator,
    counts: Int[np.ndarray, " cell"],
    strengths: Float[np.ndarray, " cell"],
    sticky: Float[np.ndarray, " cell"] | float = 0.0,
) -> Int[np.ndarray, " cell"]:
    """Draw how many tables of each restaurant ordered each dish from the global menu.

    The customer who finds ``j`` others does so with probability α β_k / (α β_k + κ + j), where
    `strengths` is α β_k and `sticky` is κ for a self-transition.
    """
    cells = np.repeat(np.arange(len(counts)), counts)
    others = np.arange(len(cells)) - np.repeat(np.cumsum(counts) - counts, counts)
    opens = rng.random(len(cells)) * ((strengths + sticky)[cells] + others) < strengths[cells]
    return np.bincount(cells[opens], minlength=len(counts))


def sample_concentration(
    rng: np.random.Generator,
    current: float,
    prior: GammaPrior | None,
    num_tables: int,
    group_sizes: Float[np.ndarray, " group"],
    sticky: Float[np.ndarray, " group"] | float = 0.0,
) -> float:
    """Update α under the likelihood α^tables Π Γ(α + κ) / Γ(α + κ + n), over groups of size n.

    A Beta(α + κ, n) variable for each group makes it conjugate (Escobar and West). Without a
    prior, α stays as it is.
    """
    if prior is None:
        return current
    used = group_sizes > 0
    first = log_gamma_variates(rng, np.broadcast_to(current + sticky, used.shape)[used])
    log_betas = first - np.logaddexp(first, log_gamma_variates(rng, group_sizes[used]))
    proposal = rng.gamma(prior.shape + num_tables, 1 / (prior.rate - log_betas.sum()))
    return proposal if proposal > LEAST_VALUE else current


def metropolis_step(
    rng: np.random.Generator,
    current: Float[np.ndarray, " value"],
    prior: GammaPrior | None,
    log_likelihoods: Callable[[Float[np.ndarray, " value"]], Float[np.ndarray, " value"]],
    num_cells: Float[np.ndarray, " value"] | int,
) -> tuple[Float[np.ndarray, " value"], Float[np.ndarray, " value"]]:
    """Step on the logarithm of each of some independent values. Also return their likelihoods.

    A posterior narrows with its number of non-zero counts, `num_cells`. One step in four is long,
    to cross the distance from a poor start. Without a prior, the values stay as they are.
    """
    likelihood = log_likelihoods(current)
    if prior is None:
        return current, likelihood
    scales = np.where(rng.random(len(current)) < 0.25, 1.0, 3 / np.sqrt(num_cells + 4))
    steps = scales * rng.standard_normal(len(current))
    proposal = current * np.exp(steps)
    proposed = log_likelihoods(proposal)
    gain = proposed - likelihood + prior.shape * steps - prior.rate * (proposal - current)
    accept = (gain > -rng.standard_exponential(len(current))) & (proposal > LEAST_VALUE)
    return np.where(accept, proposal, current), np.where(accept, proposed, likelihood)


def sample_smoothing(
    rng: np.random.Generator,
    current: Float[np.ndarray, " view"],
    prior: GammaPrior | None,
    evidence: Evidence,
    base: Float[np.ndarray, " word"],
    views: Int[np.ndarray, " word"],
    power: float,
) -> tuple[Float[np.ndarray, " view"], float]:
    """Take a Metropolis step on each view's log smoothing. Also return the new log p(x | z)."""

    def tempered(values: Float[np.ndarray, " view"]) -> Float[np.ndarray, " view"]:
        return np.asarray(power * log_likelihood(evidence, values[views] * base, views))

    cells = np.bincount(views[evidence.words], evidence.repeats, len(current))
    values, likelihood = metropolis_step(rng, current, prior, tempered, power * cells)
    return values, float(likelihood.sum() / power)
