"""A variational family that is read off a NumPyro program, and so follows changes to it."""

from collections.abc import Callable, Mapping
from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax import Array, nn
from jax.typing import ArrayLike
from numpyro import handlers
from numpyro.primitives import Messenger

from dialact.models.log_dirichlet import LogDirichlet, by_part

Site = dict[str, Any]

_LEAST_COUNT = 0.01
"""Counts start at least here, from where gradient steps in log space can still raise them."""
_FIRST_SCALE = 0.05


def conjugate_guide(
    program: Callable[..., None], start: Mapping[str, ArrayLike]
) -> Callable[..., None]:
    """Return a guide for a program whose clusters are summed out.

    A `LogDirichlet` site gets its own prior plus learned counts, which is the form of its exact
    conditional. A Gaussian fits such a site so badly at small pseudo-counts that it drags the
    hyperparameters up. Every other site gets a Gaussian in unconstrained space.

    Parameters
    ----------
    program
        The model. The guide takes the same arguments.
    start
        By site, the first counts of a `LogDirichlet` and the first value of anything else.
    """

    def guide(*args: Any, **kwargs: Any) -> None:
        # The likelihood is traced here too, but nothing uses it, so it is compiled away.
        with handlers.block(hide_fn=lambda site: site.get("is_observed")), _Approximate(start):
            program(*args, **kwargs)

    return guide


class _Approximate(Messenger):  # type: ignore[misc]
    """Swap each latent site's prior for its factor of q."""

    def __init__(self, start: Mapping[str, ArrayLike]) -> None:
        self.start = start
        super().__init__()

    def process_message(self, site: Site) -> None:
        if site["type"] != "sample" or site["is_observed"]:
            return
        name, prior = site["name"], site["fn"]
        if (dirichlet := _dirichlet_in(prior)) is not None:
            counts = jnp.broadcast_to(self.start.get(name, 0.0), prior.shape())
            log_counts = numpyro.param(f"{name}_log_counts", jnp.log(counts + _LEAST_COUNT))
            factor = LogDirichlet(dirichlet.concentration + jnp.exp(log_counts), dirichlet.sizes)
            site["fn"] = factor.to_event(prior.event_dim - 1)
        else:
            transform = dist.biject_to(prior.support)
            first = jnp.zeros(transform.inverse_shape(prior.shape()))
            first += transform.inv(self.start[name]) if name in self.start else 0
            centre = numpyro.param(f"{name}_centre", first)
            log_scale = numpyro.param(f"{name}_log_scale", jnp.log(0 * first + _FIRST_SCALE))
            normal = dist.Normal(centre, jnp.exp(log_scale)).to_event(prior.event_dim)
            site["fn"] = dist.TransformedDistribution(normal, transform)


def _dirichlet_in(distribution: dist.Distribution) -> LogDirichlet | None:
    inner = getattr(distribution, "base_dist", distribution)
    return inner if isinstance(inner, LogDirichlet) else None


def centre_of(
    guide: Callable[..., None], parameters: Mapping[str, Array], *args: Any, **kwargs: Any
) -> dict[str, Array]:
    """Return one typical value of each site: the mean probabilities, or the Gaussian's centre."""

    def centre(site: Site) -> Array | None:
        if site["type"] != "sample":
            return parameters.get(site["name"])
        if (factor := _dirichlet_in(site["fn"])) is not None:
            return by_part(nn.log_softmax, jnp.log(factor.concentration), factor.sizes)
        return jnp.asarray(site["fn"].transforms[0](parameters[f"{site['name']}_centre"]))

    centred = handlers.substitute(handlers.seed(guide, 0), substitute_fn=centre)
    sites = handlers.trace(centred).get_trace(*args, **kwargs).values()
    return {s["name"]: s["value"] for s in sites if s["type"] in ("sample", "deterministic")}
