"""The Dirichlet distribution in log space, for NumPyro.

In float32, nearly half the probabilities drawn from a Dirichlet(0.01) are exactly zero, and a
fifth of the draws from a Beta(1, 0.1) exactly one. Their logarithms are ordinary numbers.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from jax import Array, lax, nn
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


def sample_log_gamma(key: Array, shape: Float[Array, " *size"]) -> Float[Array, " *size"]:
    """Draw ``log G`` for ``G ~ Gamma(shape)``, with no loop: JAX's own is ten times slower.

    ``G(a)`` is ``G(a + 3) Π_i U_i^(1 / (a + i))``. At that larger shape, Marsaglia and Tsang's
    method accepts 99% of its proposals, so three make a draw exact to one part in a million,
    and the gradient through the accepted one is right to about 1%.
    """
    # One call to the generator, since each takes a while to compile.
    uniforms = jax.random.uniform(key, (8, *shape.shape), minval=2.0**-24)
    log_uniforms, normals = jnp.log(uniforms[:5]), 2**0.5 * lax.erf_inv(2 * uniforms[5:] - 1)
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


def digamma(x: Float[Array, " *size"]) -> Float[Array, " *size"]:
    """Return ``ψ(x)`` for positive ``x``, to float32, by the asymptotic series at ``x + 4``.

    The gradient of JAX's own is a general zeta function, which is slow to compile and to run.
    """
    shifted = x + 4
    square = shifted**-2
    series = 0.5 / shifted + square * (1 / 12 - square * (1 / 120 - square / 252))
    return jnp.log(shifted) - series - sum(1 / (x + i) for i in range(4))


@jax.custom_jvp
def gammaln(x: Float[Array, " *size"]) -> Float[Array, " *size"]:
    """Return ``log Γ(x)``, with `digamma` for its gradient."""
    return lax.lgamma(1.0 * x)


gammaln.defjvps(lambda tangent, _, x: tangent * digamma(x))


def by_part(function: Callable[[Array], Array], values: Array, sizes: tuple[int, ...]) -> Array:
    """Apply a function to consecutive parts of the last axis, and join the results."""
    parts = jnp.split(values, list(accumulate(sizes[:-1])), axis=-1)
    return jnp.concatenate([function(part) for part in parts], axis=-1)


class _HasSizes:
    """What NumPyro needs to pass a constraint or a transform through JAX."""

    def __init__(self, sizes: tuple[int, ...]) -> None:
        self.sizes = sizes

    def tree_flatten(self) -> tuple[Any, Any]:
        return (), ((), {"sizes": self.sizes})


class _LogSimplices(_HasSizes, constraints.Constraint):  # type: ignore[misc]
    event_dim = 1

    def __call__(self, value: Array) -> Array:
        totals = by_part(lambda part: nn.logsumexp(part, -1, keepdims=True), value, self.sizes)
        return jnp.all(jnp.abs(totals) < 1e-3, axis=-1)

    def feasible_like(self, prototype: Array) -> Array:
        return by_part(nn.log_softmax, jnp.zeros_like(prototype), self.sizes)


class _LogStickBreaking(_HasSizes, transforms.Transform):  # type: ignore[misc]
    """From the log-odds of each break to log-probabilities: how NUTS and autoguides get in.

    The log-odds are shifted so that zeros break a stick into equal pieces.
    """

    domain = constraints.real_vector

    @property
    def codomain(self) -> _LogSimplices:
        return _LogSimplices(self.sizes)

    def __call__(self, x: Array) -> Array:
        def forward(part: Array) -> Array:
            log_odds = part - jnp.log(jnp.arange(part.shape[-1], 0, -1))
            return break_stick(nn.log_sigmoid(log_odds), nn.log_sigmoid(-log_odds))

        return by_part(forward, x, tuple(size - 1 for size in self.sizes))

    def _inverse(self, y: Array) -> Array:
        def backward(part: Array) -> Array:
            log_left = lax.cumlogsumexp(part[..., 1:], axis=part.ndim - 1, reverse=True)
            return part[..., :-1] - log_left + jnp.log(jnp.arange(log_left.shape[-1], 0, -1))

        return by_part(backward, y, self.sizes)

    def log_abs_det_jacobian(self, x: Array, y: Array, intermediates: Any = None) -> Array:
        # Densities here are over log-ratios, and the log-odds of the breaks keep their volume.
        return jnp.zeros(x.shape[:-1])

    def forward_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] + len(self.sizes))

    def inverse_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], shape[-1] - len(self.sizes))


transforms.biject_to.register(_LogSimplices, lambda support: _LogStickBreaking(support.sizes))


class LogDirichlet(Distribution):  # type: ignore[misc]
    """The distribution of ``log p``, where ``p ~ Dirichlet(concentration)`` along the last axis.

    With `sizes`, that axis holds several independent Dirichlets end to end. The density is over
    the log-ratios ``log(p_i / p_last)``, and so is the Dirichlet's times ``Π p_i``.
    """

    arg_constraints: ClassVar = {"concentration": constraints.independent(constraints.positive, 1)}
    reparametrized_params: ClassVar = ["concentration"]
    pytree_aux_fields = ("sizes",)

    def __init__(
        self, concentration: Float[Array, "*batch size"], sizes: tuple[int, ...] | None = None
    ) -> None:
        self.concentration, self.sizes = concentration, sizes or concentration.shape[-1:]
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    @property
    def support(self) -> constraints.Constraint:
        """Vectors whose exponentials add up to 1 in each part."""
        return _LogSimplices(self.sizes)

    @property
    def totals(self) -> Float[Array, "*batch part"]:
        """The total concentration of each part."""
        return by_part(lambda part: part.sum(-1, keepdims=True), self.concentration, self.sizes)

    @property
    def log_normaliser(self) -> Float[Array, " *batch"]:
        """``log B(a)``."""
        return gammaln(self.concentration).sum(axis=-1) - gammaln(self.totals).sum(axis=-1)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Normalise independent Gamma draws."""
        shapes = jnp.broadcast_to(self.concentration, sample_shape + self.concentration.shape)
        return by_part(nn.log_softmax, sample_log_gamma(key, shapes), self.sizes)

    def log_prob(self, value: Float[Array, "*batch size"]) -> Float[Array, " *batch"]:
        """Return ``Σ a_i log p_i − log B(a)``."""
        return (self.concentration * value).sum(axis=-1) - self.log_normaliser


@dispatch(LogDirichlet, LogDirichlet)  # type: ignore[untyped-decorator]
def kl_divergence(q: LogDirichlet, p: LogDirichlet) -> Float[Array, " *batch"]:
    """Return KL(q ‖ p). Defining it here adds the case to NumPyro's function of this name."""
    gap = ((q.concentration - p.concentration) * digamma(q.concentration)).sum(axis=-1)
    gap -= ((q.totals - p.totals) * digamma(q.totals)).sum(axis=-1)
    return gap + p.log_normaliser - q.log_normaliser
