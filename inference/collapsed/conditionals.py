"""The end of a collapsed step: all that is drawn given the partition, and the log joint."""

import numpy as np
from jaxtyping import Float

from dialact.inference.collapsed.sweep import LEAST_WEIGHT
from dialact.inference.collapsed.tables import Tables
from dialact.inference.hyperparameters import (
    Hyperparameters,
    log_gamma_variates,
    metropolis_step,
    sample_concentration,
    sample_smoothing,
    sample_table_counts,
)
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.emission import Evidence
from dialact.models.partition_prior import log_chinese_restaurant, log_transitions

Weights = Float[np.ndarray, " slot+1"]


def resample(
    rng: np.random.Generator,
    model: Model,
    data: Dialogues,
    base: Float[np.ndarray, " word"],
    tables: Tables,
    hyper: Hyperparameters,
) -> tuple[Hyperparameters, Weights, float]:
    """Draw the hyperparameters and global weights, and return them with the log joint.

    The log joint is log p(z) + ζ log p(x | z), given the hyperparameters and global weights. The
    paper's rules have no joint, so they report that of the Dirichlet priors that they resemble.
    """
    rows = np.asarray(tables.words)
    totals = rows[data.num_words : data.num_words + data.num_views]
    evidence = Evidence.from_counts(rows[: data.num_words], totals)
    if model.base == "uniform":
        evidence = evidence.under_uniform_base(data.views)
    smoothing, likelihood = sample_smoothing(
        rng, hyper.smoothing, model.smoothing_prior, evidence, base, data.views, model.power
    )
    hyper, weights = hyper._replace(smoothing=smoothing), np.array(tables.weights, float)
    if tables.transitions is None:
        hyper, prior = _resample_mixture(rng, model, tables, hyper)
    else:
        hyper, weights, prior = _resample_chain(
            rng, model, np.asarray(tables.transitions.outgoing), hyper, weights
        )
    return hyper, weights, prior + model.power * likelihood


def _resample_mixture(
    rng: np.random.Generator, model: Model, tables: Tables, hyper: Hyperparameters
) -> tuple[Hyperparameters, float]:
    sizes = np.array(tables.sizes, float)
    sizes = sizes[sizes > 0]
    concentration = sample_concentration(
        rng, hyper.concentration, model.concentration_prior, len(sizes), sizes.sum(keepdims=True)
    )
    return hyper._replace(concentration=concentration), log_chinese_restaurant(sizes, concentration)


def _resample_chain(
    rng: np.random.Generator,
    model: Model,
    outgoing: Float[np.ndarray, "row slot"],
    hyper: Hyperparameters,
    weights: Weights,
) -> tuple[Hyperparameters, Weights, float]:
    """Draw table counts, then both concentrations, then the global weights (Teh et al.)."""
    num_rows, capacity = outgoing.shape
    cells = np.flatnonzero(outgoing > 0)
    counts, (rows, slots) = outgoing.take(cells).astype(int), np.divmod(cells, capacity)
    in_use = np.unique(slots)
    if not model.exact:
        floors = np.full(len(counts), model.transition_floor)
        row_floors = np.full(num_rows, len(in_use) * model.transition_floor)
        return hyper, weights, log_transitions(rows, counts, floors, row_floors)

    sticky_rows = model.stickiness * (np.arange(num_rows) > 0)
    sticky = sticky_rows[rows] * ((rows - 1) % capacity == slots)

    def log_prior(alpha: float, weights: Weights) -> float:
        return log_transitions(rows, counts, alpha * weights[slots] + sticky, alpha + sticky_rows)

    # Table counts hold a large α nearly still, so it first takes a step with them summed out.
    (alpha,), _ = metropolis_step(
        rng,
        np.array([hyper.transition_concentration]),
        model.transition_concentration_prior,
        lambda values: np.array([log_prior(values[0], weights)]),
        len(counts),
    )
    served = sample_table_counts(rng, counts, alpha * weights[slots], sticky)
    dishes = np.bincount(slots, served)[in_use]
    row_totals = np.bincount(rows, counts, num_rows)
    alpha = sample_concentration(
        rng, alpha, model.transition_concentration_prior, served.sum(), row_totals, sticky_rows
    )
    gamma = sample_concentration(
        rng, hyper.concentration, model.concentration_prior, len(in_use), dishes.sum(keepdims=True)
    )
    variates = np.exp(log_gamma_variates(rng, np.append(dishes, gamma)))
    weights = np.zeros(capacity + 1)
    weights[[*in_use, -1]] = np.maximum(variates / variates.sum(), LEAST_WEIGHT)
    return Hyperparameters(gamma, alpha, hyper.smoothing), weights, log_prior(alpha, weights)
