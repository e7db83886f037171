"""JAX's arrays without importing JAX, which commands that only read a fit never need."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from jax import Array
else:
    Array = Any

__all__ = ["Array", "library_of", "sum_below", "where"]


_BLOCK = 256


def library_of(*values: Any) -> Any:
    """Return `jax.numpy` if any of the values is JAX's, and otherwise NumPy."""
    libraries = (value.__array_namespace__() for value in values if hasattr(value, "aval"))
    return next(libraries, np)


def where(condition: Array, chosen: Array, otherwise: Array | float) -> Array:
    """Choose between values with the library that made them."""
    result: Array = library_of(condition).where(condition, chosen, otherwise)
    return result


def sum_below(stop: Any, terms: Callable[[Any], Any]) -> Any:
    """Add up `terms` of 1, 2, ..., ``stop - 1``, where `stop` may be traced by JAX."""
    if (jnp := library_of(stop)) is np:
        return np.sum(terms(np.arange(1.0, stop)))
    from jax import lax

    def add_block(block: Array, sums: Array) -> Array:
        numbers = 1.0 + _BLOCK * block + jnp.arange(_BLOCK)
        return sums + where(numbers < stop, terms(numbers), 0)

    return lax.fori_loop(0, stop // _BLOCK + 1, add_block, jnp.zeros(_BLOCK)).sum()
