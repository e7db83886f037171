"""The end of a collapsed step: all that is drawn given the partition, and the log joint."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax.numpy as jnp
from jaxtyping import Array, Float

from dialact.inference.collapsed.partition import Partition
from dialact.inference.collapsed.sweep import LEAST_WEIGHT
from dialact.inference.hyperparameters import (
    Hyperparameter,
    metropolis_step,
    sample_table_counts,
    sample_transition_concentration,
)
from dialact.inference.streams import Key, log_gamma_variates, split
from dialact.inference.xla import at, repeat, routine, total
from dialact.models import transitions
from dialact.models.gamma import log_gamma_ratio
from dialact.models.model import Model
from dialact.models.priors.hierarchical import Franchise
from dialact.models.seating import Scalar

Hyperparameters: TypeAlias = dict[str, Hyperparameter]

_BLOCK = 128

OF_THE_FRANCHISE = ("concentration", "transition_concentration")
"""The hyperparameters of an HDP-HMM that `resample_franchise` draws."""


def by_metropolis(model: Model) -> list[str]:
    """Name the hyperparameters of a prior over partitions that can take Metropolis steps."""
    names = [name for name in model.seating_values() if f"{name}_prior" in model.keywords()]
    return [name for name in names if not (model.sequential and name in OF_THE_FRANCHISE)]


def metropolis_steps(
    key: Key,
    old: Hyperparameters,
    names: Sequence[str],
    seating_at: Callable[[Hyperparameters], Any],
    partition: Partition,
) -> Hyperparameters:
    """Step on each of the named hyperparameters of the prior over partitions, in turn."""
    new = dict(old)

    def log_prior(name: str, value: Scalar) -> Scalar:
        seating = seating_at(new | {name: new[name]._replace(value=value)})
        return routine(log_partition_prior)(seating, partition)

    for name, own_key in zip(names, split(key, len(names)), strict=True):

        def log_ratio(proposal: Scalar, name: str = name) -> Scalar:
            return log_prior(name, proposal) - log_prior(name, new[name].value)

        new[name] = metropolis_step(own_key, new[name], log_ratio, partition.num_clusters)
    return new


def resample_franchise(
    key: Key, old: Hyperparameters, franchise: Franchise, partition: Partition
) -> tuple[Hyperparameters, Float[Array, " slot+1"]]:
    """Draw table counts m, then α, the global weights β and γ (Teh et al.).

    β follows Dirichlet(m, γ). Given its K weights in use, γ has the likelihood γ^K β_unused^γ.
    """
    assert partition.transitions is not None
    (outgoing, _, totals), keys = partition.transitions, split(key, 3)
    tables = sample_table_counts(keys[0], franchise, outgoing, partition.weights[:-1])
    gamma, alpha = (old[name] for name in OF_THE_FRANCHISE)
    alpha = sample_transition_concentration(keys[1], alpha, franchise, totals, total(tables))
    shape, rate = gamma.prior
    shapes = jnp.hstack([tables, gamma.value, shape + partition.num_clusters])
    logs = log_gamma_variates(keys[2], shapes)
    variates = routine(jnp.exp)(logs)
    whole = total(variates[:-2]) + variates[-2]
    gamma = gamma.moved(variates[-1] / (rate - logs[-2] + jnp.log(whole)), True)
    weights = jnp.where(shapes > 0, jnp.maximum(variates / whole, LEAST_WEIGHT), 0)
    return old | dict(zip(OF_THE_FRANCHISE, (gamma, alpha), strict=True)), weights[:-1]


def log_partition_prior(seating: Any, partition: Partition) -> Scalar:
    """Return log p(z). That of a Markov chain has its rows integrated out, and is given β."""
    if partition.transitions is None:
        return jnp.asarray(seating.log_probability(jnp.float64(partition.sizes)))
    (outgoing, _, totals), size = partition.transitions, partition.capacity

    @routine
    def log_rising(prior: Array, counts: Array) -> Array:
        return jnp.where(counts > 0, log_gamma_ratio(prior + counts, prior, counts), 0)

    width = size if size <= _BLOCK else math.gcd(size, _BLOCK)
    blocks, weights = outgoing.reshape(-1, width), partition.weights[:-1].reshape(-1, width)

    def add_block(block: Array, so_far: Scalar) -> Scalar:
        (row, part), counts = divmod(block, len(weights)), at(blocks, block)
        stays = transitions.stays(row, part * width + jnp.arange(width, dtype=jnp.int32), size)

        def add_cells(_: Array, so_far: Scalar) -> Scalar:
            prior = seating.pseudo_count(at(weights, part), stays)
            return so_far + total(log_rising(prior, counts))

        # With many states, nearly all blocks are empty.
        return repeat(0, jnp.int32(total(counts) > 0), add_cells, so_far)

    def take_total(row: Array, so_far: Scalar) -> Scalar:
        mass = seating.pseudo_total(row != transitions.START, partition.num_clusters)
        return so_far - log_rising(mass, at(totals, row))

    cells = repeat(0, len(blocks), add_block, jnp.zeros((), jnp.float64))
    return repeat(0, len(totals), take_total, cells)
