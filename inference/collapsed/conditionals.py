"""The end of a collapsed step: all that is drawn given the partition, and the log joint."""

import numpy as np
from jaxtyping import Float

from dialact.inference.collapsed.partition import Partition
from dialact.inference.collapsed.sweep import LEAST_WEIGHT
from dialact.inference.hyperparameters import (
    sample_concentration,
    sample_given_partition,
    sample_smoothing,
    sample_table_counts,
    sample_transition_concentration,
)
from dialact.inference.kernel import Info
from dialact.models.data import Dialogues
from dialact.models.emission import Evidence
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.model import Model
from dialact.models.priors.hierarchical import HierarchicalProcess
from dialact.models.transitions import Cells

Weights = Float[np.ndarray, " slot+1"]


def resample(
    rng: np.random.Generator,
    model: Model,
    data: Dialogues,
    base: Float[np.ndarray, " word"],
    partition: Partition,
) -> tuple[Model, Weights, Info]:
    """Draw the hyperparameters and the global weights.

    The log joint is log p(z) + ζ log p(x | z), given the hyperparameters and global weights.
    """
    rows = np.asarray(partition.words)
    totals = rows[data.num_words : data.num_words + data.num_views]
    evidence = Evidence.from_counts(rows[: data.num_words], totals)
    if model.base == "uniform":
        evidence = evidence.under_uniform_base(data.views)
    smoothing = sample_smoothing(rng, model, evidence, base, data.views, model.power)
    model, weights = model.at(smoothing=smoothing.values), np.array(partition.weights, float)

    counts = partition.sizes if partition.transitions is None else partition.transitions.outgoing
    cells, info = Cells.of(np.atleast_2d(counts)), {}
    for name in model.inferred:
        if name == "smoothing":
            info["acceptance_smoothing"] = smoothing.acceptance
        # The HDP-HMM's γ bears on the partition only through the global weights.
        elif not (model.sequential and name == "concentration"):
            update = sample_given_partition(rng, model, name, cells, weights)
            model = model.at(**{name: update.values.item()})
            info[f"acceptance_{name}"] = update.acceptance
    if isinstance(model, HierarchicalProcess):
        model, weights = _resample_franchise(rng, model, cells, weights)

    info["log_joint"] = model.log_probability(cells, weights) + smoothing.log_likelihoods.sum()
    return model, weights, info | model.traces() | model.draw_latent(rng, cells)


def _resample_franchise(
    rng: np.random.Generator, model: HierarchicalProcess, cells: Cells, weights: Weights
) -> tuple[HierarchicalProcess, Weights]:
    """Draw table counts, then both concentrations, then the global weights (Teh et al.)."""
    tables = sample_table_counts(rng, model, cells, weights)
    in_use, total = np.flatnonzero(tables), tables.sum(keepdims=True)
    alpha = sample_transition_concentration(rng, model, cells, total.item())
    gamma, prior = model.concentration, model.concentration_prior
    gamma = sample_concentration(rng, gamma, prior, len(in_use), total, np.array([gamma]))
    drawn = np.exp(log_dirichlet_variates(rng, np.append(tables[in_use], gamma)))
    weights = np.zeros(len(weights))
    weights[np.append(in_use, -1)] = np.maximum(drawn, LEAST_WEIGHT)
    return model.at(concentration=gamma, transition_concentration=alpha), weights
