"""Random numbers for compiled loops, each found by its place in a stream.

A key chooses the stream. No state is passed along, so a loop can stop anywhere and carry on to the
same draws. `jax.random` works alike, but would cost more than the draw that a number is for.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt

from dialact.inference.xla import repeat_while, routine

Key = UInt[Array, " 2"]
_Tries = tuple[Int[Array, ""], Float[Array, " size"], Bool[Array, " size"]]


def draw_keys(rng: np.random.Generator, size: int) -> UInt[np.ndarray, "size 2"]:
    """Draw keys on the host."""
    return rng.integers(2**32, size=(size, 2), dtype=np.uint32)


def _bits_at(key: Key, index: Int[Array, " *any"]) -> UInt[Array, " *any"]:
    """Mix each word of the key into the index, by the finaliser of MurmurHash3."""
    bits = index.astype(jnp.uint32)
    for word in key:
        bits = (bits + word) ^ ((bits + word) >> 16)
        for factor, shift in ((0x85EBCA6B, 13), (0xC2B2AE35, 16)):
            bits *= np.uint32(factor)
            bits ^= bits >> shift
    return bits


def _places(shape: tuple[int, ...]) -> Int[Array, " *any"]:
    return jnp.arange(math.prod(shape), dtype=jnp.int32).reshape(shape)


def split(key: Key, size: int) -> UInt[Array, "size 2"]:
    """Return the keys of so many new streams. The old key must have no other use."""
    return routine(lambda: _bits_at(key, _places((size, 2))))()


def uniform_at(key: Key, index: Int[Array, " *any"]) -> Float[Array, " *any"]:
    """Return the uniforms at these places of a stream. None is 0 or 1."""
    return ((_bits_at(key, index) >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


def uniforms(key: Key, shape: tuple[int, ...], skip: Array | int = 0) -> Float[Array, " *any"]:
    """Return the array of uniforms that comes after `skip` others of its shape."""
    return routine(lambda: uniform_at(key, _places(shape) + skip * math.prod(shape)))()


def as_normal(uniform: Float[Array, " *any"]) -> Float[Array, " *any"]:
    """Turn uniforms into standard normal variates."""
    return math.sqrt(2) * lax.erf_inv(2 * uniform - 1)


def log_gamma_variates(key: Key, shapes: Float[Array, " size"]) -> Float[Array, " size"]:
    """Draw log Gamma(shape, 1), by the rejection method of Marsaglia and Tsang (2000).

    The variate is drawn at one more than its shape and then scaled down, so that a small shape
    needs no method of its own. A shape of 0 gives minus infinity.
    """
    # Whole vectors compile to less code.
    size, shapes = len(shapes), jnp.pad(jnp.float32(shapes), (0, -len(shapes) % 16))
    centre = shapes + 2 / 3

    def try_again(tries: _Tries) -> _Tries:
        number, logs, found = tries
        to_propose, to_accept, to_scale = uniforms(key, (3, len(shapes)), number)
        normal = as_normal(to_propose)
        step = normal * lax.rsqrt(9 * centre)
        log_cube = 3 * jnp.log1p(jnp.maximum(step, -1))
        bound = normal**2 / 2 + centre * (log_cube - step * (3 + step * (3 + step)))
        drawn = jnp.log(centre) + log_cube + jnp.log(to_scale) / shapes
        # Written so that a shape that is not a number ends the loop too.
        return number + 1, jnp.where(found, logs, drawn), found | ~(jnp.log(to_accept) >= bound)

    start = jnp.int32(0), shapes, jnp.zeros(len(shapes), bool)
    return repeat_while(lambda tries: ~tries[2].all(), try_again, start)[1][:size]
