"""Updates of the hyperparameters given a partition.

They cost as much as there are non-zero counts, so they run in NumPy, in double precision.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Float, Int

from dialact.models.emission import Evidence, log_likelihood
from dialact.models.gamma import log_gamma_variates
from dialact.models.hyperparameters import BetaPrior, GammaPrior, Hyperprior
from dialact.models.model import Model
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import Cells

LEAST_VALUE = 1e-6
"""Resampled hyperparameters stay this far inside their bounds, for the sake of float32."""

Values: TypeAlias = Float[np.ndarray, " value"]


class Update(NamedTuple):
    """Values after a Metropolis step, their log-likelihoods, and the share that moved."""

    values: Values
    log_likelihoods: Values
    acceptance: float


def metropolis_step(
    rng: np.random.Generator,
    current: Values,
    prior: Hyperprior | None,
    log_likelihoods: Callable[[Values], Values],
    num_cells: Values | int,
) -> Update:
    """Step on each of some independent values, on the scale where it has no bounds.

    A posterior narrows with its number of non-zero counts, `num_cells`. One step in four is long,
    to cross the distance from a poor start. Without a prior, the values stay as they are.
    """
    likelihood = log_likelihoods(current)
    if prior is None:
        return Update(current, likelihood, 0.0)
    scales = np.where(rng.random(len(current)) < 0.25, 1.0, 3 / np.sqrt(num_cells + 4))
    proposal = prior.shifted(current, scales * rng.standard_normal(len(current)))
    proposed = log_likelihoods(proposal)
    gain = proposed - likelihood + prior.log_density(proposal) - prior.log_density(current)
    accept = (gain > -rng.standard_exponential(len(current))) & (proposal > LEAST_VALUE)
    if isinstance(prior, BetaPrior):
        accept &= proposal < 1 - LEAST_VALUE
    return Update(
        np.where(accept, proposal, current),
        np.where(accept, proposed, likelihood),
        np.count_nonzero(accept) / len(accept),
    )


def sample_smoothing(
    rng: np.random.Generator,
    model: Model,
    evidence: Evidence,
    base: Float[np.ndarray, " word"],
    views: Int[np.ndarray, " word"],
    power: float,
) -> Update:
    """Step on each view's smoothing. The log-likelihoods are ``power × log p(x | z)``."""

    def tempered(values: Values) -> Values:
        return np.asarray(power * log_likelihood(evidence, values[views] * base, views))

    cells = np.bincount(views[evidence.words], evidence.repeats, len(model.smoothing))
    prior = model.hyperprior("smoothing")
    return metropolis_step(rng, model.smoothing, prior, tempered, power * cells)


def sample_given_partition(
    rng: np.random.Generator,
    model: Model,
    name: str,
    cells: Cells,
    weights: Float[np.ndarray, " cluster"],
) -> Update:
    """Step on any hyperparameter of the prior over partitions."""

    def log_prior(values: Values) -> Values:
        return np.array([model.at(**{name: values.item()}).log_probability(cells, weights)])

    current = np.array([getattr(model, name)])
    return metropolis_step(rng, current, model.hyperprior(name), log_prior, len(cells.counts))


def sample_table_counts(
    rng: np.random.Generator,
    model: HierarchicalProcess,
    cells: Cells,
    weights: Float[np.ndarray, " state"],
) -> Float[np.ndarray, " state"]:
    """Draw how many tables, over all rows, ordered each state from the global weights: m_k.

    The transition that finds j others in its cell does so with probability
    α β_k / (α β_k + κ + j), where κ counts only for staying in a state.
    """
    counts, own = cells.counts.astype(int), weights[cells.clusters]
    shared, whole = (
        model.franchise.pseudo_count(own),
        model.franchise.pseudo_count(own, cells.stays),
    )
    firsts = np.cumsum(counts) - counts
    others = np.arange(counts.sum()) - np.repeat(firsts, counts)
    chances = rng.random(len(others)) * (others + np.repeat(whole, counts))
    orders = chances < np.repeat(shared, counts)
    by_cell = np.add.reduceat(orders, firsts, dtype=int)
    return np.bincount(cells.clusters, by_cell, len(weights))


def sample_transition_concentration(
    rng: np.random.Generator, model: HierarchicalProcess, cells: Cells, num_tables: float
) -> float:
    """Update α given the number of tables."""
    alpha, prior = model.transition_concentration, model.transition_concentration_prior
    masses = model.row_pseudo_totals(len(cells.totals))
    return sample_concentration(rng, alpha, prior, num_tables, cells.totals, masses)


def sample_concentration(
    rng: np.random.Generator,
    current: float,
    prior: GammaPrior | None,
    num_tables: float,
    group_sizes: Float[np.ndarray, " group"],
    masses: Float[np.ndarray, " group"],
) -> float:
    """Update α under the likelihood α^tables Π Γ(mass) / Γ(mass + n), over groups of size n.

    A group's mass is α plus a constant, and a Beta(mass, n) variable for each makes the
    likelihood conjugate (Escobar and West). Without a prior, α stays as it is.
    """
    if prior is None:
        return current
    used = group_sizes > 0
    logs = log_gamma_variates(rng, np.array([masses[used], group_sizes[used]]))
    log_betas = logs[0] - np.logaddexp(*logs)
    proposal = rng.gamma(prior.shape + num_tables, 1 / (prior.rate - log_betas.sum()))
    return proposal if proposal > LEAST_VALUE else current
