"""Updates of the hyperparameters given a partition, for collapsed and blocked Gibbs.

Sums of log-likelihoods are in double precision, so call these under `jax.enable_x64`.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import nn
from jaxtyping import Array, Bool, Float, Real

from dialact.inference.streams import Key, as_normal, log_gamma_variates, split, uniforms
from dialact.inference.word_rows import Views, WordRows
from dialact.inference.xla import at, largest, repeat, routine, total
from dialact.models import transitions
from dialact.models.hyperparameters import BetaPrior, Hyperprior
from dialact.models.model import Model
from dialact.models.priors.hierarchical import Franchise
from dialact.models.seating import Scalar, Slots

LEAST_VALUE = 1e-6
"""Resampled hyperparameters stay this far inside their bounds, for the sake of float32."""

Values: TypeAlias = Float[Array, " *value"]


class Hyperparameter(NamedTuple):
    """A value and its prior. One that is held fixed has a prior too, so that both share code."""

    value: Values
    prior: Hyperprior
    inferred: Bool[Array, ""]

    @classmethod
    def of(cls, model: Model, name: str, size: int | None = None) -> "Hyperparameter":
        """Take one from a model, repeated up to `size` if it has a value for each view."""
        value, prior = np.float32(getattr(model, name)), model.hyperprior(name)
        kind = model.declarations()[name].domain.hyperprior
        held = value if size is None else np.resize(value, size)
        return cls._make(
            (held, kind(*np.array(prior or (1, 1), np.float32)), np.bool_(prior is not None))
        )

    def moved(self, proposal: Values, accepted: Bool[Array, " *value"] | bool) -> "Hyperparameter":
        """Take the accepted proposals that are within bounds, unless the value is held fixed."""
        accepted &= self.inferred & (proposal > LEAST_VALUE)
        if isinstance(self.prior, BetaPrior):
            accepted &= proposal < 1 - LEAST_VALUE
        return self._replace(value=jnp.where(accepted, jnp.float32(proposal), self.value))


def metropolis_step(
    key: Key, old: Hyperparameter, log_ratio: Callable[[Values], Values], num_cells: Values
) -> Hyperparameter:
    """Step on each of some independent values, on the scale where it has no bounds.

    `log_ratio` gives the rise in log-likelihood at a proposal. A posterior narrows with its number
    of counts, `num_cells`. One step in four is long, to cross the distance from a poor start.
    """
    to_scale, to_propose, to_accept = uniforms(key, (3, *old.value.shape))
    scales = jnp.where(to_scale < 0.25, 1, 3 / jnp.sqrt(jnp.float32(num_cells) + 4))
    proposal = routine(old.prior.shifted)(old.value, scales * as_normal(to_propose))
    gain = log_ratio(proposal) + old.prior.log_shape(proposal) - old.prior.log_shape(old.value)
    return old.moved(proposal, gain > jnp.log(to_accept))


def sample_smoothing(
    key: Key,
    old: Hyperparameter,
    rows: WordRows,
    counts: Real[Array, "row slot"],
    power: Scalar | float,
) -> Hyperparameter:
    """Step on each view's smoothing, under the likelihood ``p(x | z)^power``."""

    def log_ratio(proposal: Views) -> Views:
        return rows.log_likelihood_ratio(counts, proposal, old.value) * power

    return metropolis_step(key, old, log_ratio, power * rows.num_cells(counts, len(old.value)))


def sample_table_counts(
    key: Key, franchise: Franchise, counts: Float[Array, "row slot"], weights: Slots
) -> Slots:
    """Draw how many tables, over all rows, ordered each state from the global weights: m_k.

    The transition that finds j others in its cell does so with probability
    α β_k / (α β_k + κ + j), where κ counts only for staying in a state.
    """
    size, keys = len(weights), split(key, len(counts))
    shared = franchise.pseudo_count(weights)

    def add_row(row: Array, tables: Slots) -> Slots:
        stays = transitions.stays(row, jnp.arange(size, dtype=jnp.int32), size)
        cells, whole = at(counts, row), routine(franchise.pseudo_count)(weights, stays)

        def seat(others: Array, tables: Slots) -> Slots:
            chances = uniforms(at(keys, row), (size,), others) * (whole + others)
            return jnp.add(tables, (chances < shared) & (others < cells))

        return repeat(0, jnp.int32(largest(cells)), seat, tables)

    return repeat(0, len(counts), add_row, jnp.zeros(size, jnp.float32))


def sample_transition_concentration(
    key: Key,
    old: Hyperparameter,
    franchise: Franchise,
    totals: Float[Array, " row"],
    num_tables: Scalar,
) -> Hyperparameter:
    """Update α under the likelihood α^tables Π Γ(mass) / Γ(mass + n), over rows with n transitions.

    A row's mass is α plus a constant, and a Beta(mass, n) variable for each makes the likelihood
    conjugate (Escobar and West).
    """
    (shape, rate), size = old.prior, len(totals)
    masses = franchise.pseudo_total(jnp.arange(size) != transitions.START)
    logs = log_gamma_variates(key, jnp.hstack([masses, totals, shape + num_tables]))
    log_betas = routine(lambda: nn.log_sigmoid(logs[:size] - logs[size:-1]))()
    return old.moved(jnp.exp(logs[-1]) / (rate - total(log_betas)), True)
