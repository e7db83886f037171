"""The Dirichlet distribution in log space, for NumPyro.

In float32, nearly half the probabilities drawn from a Dirichlet(0.01) are exactly zero, and a
fifth of the draws from a Beta(1, 0.1) exactly one. Their logarithms are ordinary numbers.
"""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array, lax, nn
from jax.scipy.special import digamma, gammaln
from jaxtyping import Float
from numpyro.distributions import Distribution, constraints, transforms
from numpyro.distributions.kl import dispatch


def break_stick(
    log_taken: Float[Array, "*batch size-1"], log_left: Float[Array, "*batch size-1"]
) -> Float[Array, "*batch size"]:
    """Return the logarithm of ``π_k = v_k Π_j<k (1 − v_j)``. The last piece is all that is left."""
    whole = jnp.zeros((*log_taken.shape[:-1], 1))
    before = jnp.concatenate([whole, jnp.cumsum(log_left, axis=-1)], axis=-1)
    return before + jnp.concatenate([log_taken, whole], axis=-1)


def log_beta(concentration: Float[Array, "*batch size"]) -> Float[Array, " *batch"]:
    """Return the logarithm of the Dirichlet's normaliser."""
    return gammaln(concentration).sum(axis=-1) - gammaln(concentration.sum(axis=-1))


def sample_log_gamma(key: Array, shape: Float[Array, " *size"]) -> Float[Array, " *size"]:
    """Draw ``log G`` for ``G ~ Gamma(shape)``, with no loop: JAX's own is ten times slower.

    ``G(a)`` is ``G(a + 3) Π_i U_i^(1 / (a + i))``. At that larger shape, Marsaglia and Tsang's
    method accepts 99% of its proposals, so three make a draw exact to one part in a million,
    and the gradient through the accepted one is right to about 1%.
    """
    normal_key, uniform_key = jax.random.split(key)
    normals = jax.random.normal(normal_key, (3, *shape.shape))
    log_uniforms = jnp.log1p(-jax.random.uniform(uniform_key, (5, *shape.shape)))
    scale = shape + 3 - 1 / 3

    def log_proposal(normal: Array) -> Array:
        return 3 * jnp.log(jnp.maximum(1 + normal * lax.rsqrt(9 * scale), 1e-10))

    chosen = normals[2]
    for normal, log_uniform in zip(normals[:2], log_uniforms[3:], strict=True):
        proposal = log_proposal(normal)
        accepted = log_uniform < normal**2 / 2 + scale * (proposal - jnp.expm1(proposal))
        chosen = jnp.where(accepted, normal, chosen)
    shrinkage = sum(log_uniforms[i] / (shape + i) for i in range(3))
    return jnp.log(scale) + log_proposal(chosen) + shrinkage


class _LogSimplex(constraints.ParameterFreeConstraint):  # type: ignore[misc]
    event_dim = 1

    def __call__(self, value: Array) -> Array:
        return jnp.abs(nn.logsumexp(value, axis=-1)) < 1e-3

    def feasible_like(self, prototype: Array) -> Array:
        return nn.log_softmax(jnp.zeros_like(prototype))


class _LogStickBreaking(transforms.ParameterFreeTransform):  # type: ignore[misc]
    """From the log-odds of each break to log-probabilities: how NUTS and autoguides get in."""

    domain = constraints.real_vector
    codomain = _LogSimplex()

    def __call__(self, x: Array) -> Array:
        log_odds = x + self._even(x)
        return break_stick(nn.log_sigmoid(log_odds), nn.log_sigmoid(-log_odds))

    def _inverse(self, y: Array) -> Array:
        log_odds = y[..., :-1] - lax.cumlogsumexp(y[..., 1:], axis=y.ndim - 1, reverse=True)
        return log_odds - self._even(log_odds)

    @staticmethod
    def _even(x: Array) -> Array:
        """Return the log-odds that break a stick into equal pieces."""
        return -jnp.log(jnp.arange(x.shape[-1], 0, -1))

    def log_abs_det_jacobian(self, x: Array, y: Array, intermediates: Any = None) -> Array:
        # Densities here are over log-ratios, and the log-odds of the breaks keep their volume.
        return jnp.zeros(x.shape[:-1])

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] + 1)

    def inverse_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] - 1)


transforms.biject_to.register(_LogSimplex, lambda _: _LogStickBreaking())


class LogDirichlet(Distribution):  # type: ignore[misc]
    """The distribution of ``log p``, where ``p ~ Dirichlet(concentration)`` along the last axis.

    The density is over the log-ratios ``log(p_i / p_last)``, and so is the Dirichlet's times
    ``Π p_i``.
    """

    arg_constraints: ClassVar = {"concentration": constraints.independent(constraints.positive, 1)}
    reparametrized_params: ClassVar = ["concentration"]
    support = _LogStickBreaking.codomain

    def __init__(self, concentration: Float[Array, "*batch size"]) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Normalise independent Gamma draws."""
        shape = sample_shape + self.concentration.shape
        return nn.log_softmax(sample_log_gamma(key, jnp.broadcast_to(self.concentration, shape)))

    def log_prob(self, value: Float[Array, "*batch size"]) -> Float[Array, " *batch"]:
        """Return ``Σ a_i log p_i − log B(a)``."""
        return (self.concentration * value).sum(axis=-1) - log_beta(self.concentration)


@dispatch(LogDirichlet, LogDirichlet)  # type: ignore[untyped-decorator]
def kl_divergence(q: LogDirichlet, p: LogDirichlet) -> Float[Array, " *batch"]:
    """Return KL(q ‖ p). Defining it here adds the case to NumPyro's function of this name."""
    mean = digamma(q.concentration) - digamma(q.concentration.sum(axis=-1, keepdims=True))
    gap = ((q.concentration - p.concentration) * mean).sum(axis=-1)
    return gap + log_beta(p.concentration) - log_beta(q.concentration)
