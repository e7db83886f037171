"""JAX's arrays without importing JAX, which commands that only read a fit never need."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jax import Array
else:
    Array = Any

__all__ = ["Array", "where"]


def where(condition: Array, chosen: Array, otherwise: Array | float) -> Array:
    """Choose between values with the library that made them."""
    result: Array = condition.__array_namespace__().where(condition, chosen, otherwise)
    return result
