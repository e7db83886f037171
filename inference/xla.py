"""All that dialact asks of XLA beyond plain JAX: its options, its metadata, and loops to suit.

A Gibbs sweep is a long chain of tiny operations. These settings make XLA compile it as one routine
for the CPU. They change speed and never results, and they are not part of JAX's stable interface:

========================================  =========================================================
Setting                                   Why
========================================  =========================================================
``xla_cpu_small_call`` (metadata)         Runs a call as one piece of machine code, not as tasks
``inlineable`` (metadata)                 Stops XLA from dissolving that call before it does so
``xla_backend_optimization_level``        At 3, LLVM unrolls a short loop before it can vectorise it
``xla_cpu_enable_fast_min_max``           Drops the checks for NaN from a maximum
``xla_cpu_prefer_vector_width``           Uses 512-bit vectors where the processor has them
``xla_cpu_experimental_ynn_fusion_type``  Keeps long sums from a library that a routine cannot call
``xla_disable_hlo_passes``                Keeps long loops from threads, which it cannot call either
========================================  =========================================================

XLA refuses an option that it does not know, but ignores unknown metadata, and the loops would then
be several times slower. ``tests/inference/test_xla.py`` reads the compiled code to catch that.
"""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.typing import ArrayLike

from dialact.inference import exported
from dialact.models.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
Tree = TypeVar("Tree")

OPTIONS = {
    "xla_backend_optimization_level": 2,
    "xla_cpu_enable_fast_min_max": True,
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_experimental_ynn_fusion_type": "",
}


def routine(function: Function) -> Function:
    """Have XLA keep `function` as a routine of its own, compiled in one piece.

    Nothing is fused across its boundary, so its results are computed once, and not again inside
    every expression that uses them. LLVM still inlines it.
    """

    def unmarked(*args: Any) -> Any:
        with set_xla_metadata(xla_cpu_small_call=None, inlineable=None):
            return function(*args)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        with set_xla_metadata(xla_cpu_small_call="true", inlineable="false"):
            return jax.jit(unmarked)(*args)

    return cast(Function, call)


def sequential_jit(
    function: Function, static_argnames: Sequence[str] = (), updates: bool = False
) -> Function:
    """Compile `function` into one CPU routine. Pass static arguments by keyword.

    Left to itself, XLA runs each operation in a loop's body as a task of its own, which costs
    several times more than the arithmetic of seating one utterance. A function that `updates` its
    first argument uses it up, and returns it again with what else it has to report.
    """

    @functools.wraps(function)
    def whole(*args: Any, **static: Any) -> Any:
        return routine(functools.partial(function, **static))(*args)

    jit = functools.partial(
        jax.jit, donate_argnums=(0,) if updates else (), compiler_options=OPTIONS
    )
    if updates and (folder := os.environ.get(exported.FOLDER_VARIABLE)):
        plain = jax.jit(whole, static_argnames=static_argnames)
        return cast(Function, exported.kept(plain, jit, Path(folder)))
    return cast(Function, jit(whole, static_argnames=static_argnames))


def quick_jit(function: Function) -> Function:
    """Compile with little optimisation, for a large program that would run no faster with more."""
    return cast(Function, jax.jit(function, compiler_options={"xla_backend_optimization_level": 1}))


def repeat_while(
    condition: Callable[[Tree], Array], body: Callable[[Tree], Tree], state: Tree
) -> Tree:
    """Run `lax.while_loop` with its body as one routine, which XLA will not split into tasks."""
    return lax.while_loop(condition, routine(body), state)


def repeat(
    start: ArrayLike, stop: ArrayLike, body: Callable[[Array, Tree], Tree], state: Tree
) -> Tree:
    """Run `lax.fori_loop` in the manner of `repeat_while`."""
    return repeat_while(
        lambda carry: carry[0] < stop,
        lambda carry: (carry[0] + 1, body(*carry)),
        (jnp.asarray(start, jnp.int32), state),
    )[1]


def scan(step: Callable[[Any, Any], Any], first: Any, inputs: Any, reverse: bool = False) -> Array:
    """Return the outputs of `lax.scan`, which on a CPU runs as one routine."""

    def run(step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
        return lax.scan(step, first, inputs, reverse=reverse)[1]

    on_a_cpu = routine(functools.partial(run, routine(step)))
    elsewhere = functools.partial(run, step)
    return jnp.asarray(lax.platform_dependent(first, inputs, cpu=on_a_cpu, default=elsewhere))


def on_cpu(arrays: Any) -> Any:
    """Commit a tree of arrays to the CPU, so that loops over them stay off any GPU."""
    platforms = getattr(jax.config, "jax_platforms", None)
    if platforms and "cpu" not in platforms.split(","):
        raise InputError(
            f"The collapsed sampler runs on the CPU. Set JAX_PLATFORMS={platforms},cpu."
        )
    return jax.device_put(arrays, jax.devices("cpu")[0])


def bucket(size: int, least: int) -> int:
    """Round a size up to a power of two, so that similar inputs share compiled code."""
    return max(least, 1 << (int(size) - 1).bit_length())


def padded(array: np.ndarray, size: int) -> np.ndarray:
    """Extend the first axis with zeros."""
    result = np.zeros((size, *array.shape[1:]), array.dtype)
    result[: len(array)] = array
    return result


def _corner(array: Array, index: Sequence[ArrayLike]) -> list[Array]:
    """Return a block's first index. XLA clamps each, and a mask spares it that work."""
    corner = [jnp.asarray(i).astype(jnp.uint32) for i in (*index, *[0] * (array.ndim - len(index)))]
    return [
        i & (n - 1) if n.bit_count() == 1 else i for i, n in zip(corner, array.shape, strict=True)
    ]


def at(array: Array, *index: ArrayLike) -> Array:
    """Read ``array[index]`` as one contiguous slice. An index out of range reads some other."""
    shape = array.shape[len(index) :]
    sizes = (1,) * len(index) + shape
    block = lax.dynamic_slice(array, _corner(array, index), sizes, allow_negative_indices=False)
    return block.reshape(shape)


def put(array: Array, index: Sequence[ArrayLike], value: ArrayLike) -> Array:
    """Write ``array[index] = value``, which XLA does in place."""
    block = jnp.asarray(value, array.dtype).reshape((1,) * len(index) + array.shape[len(index) :])
    return lax.dynamic_update_slice(
        array, block, _corner(array, index), allow_negative_indices=False
    )


def add(array: Array, index: Sequence[ArrayLike], amount: ArrayLike) -> Array:
    """Write ``array[index] += amount``."""
    return routine(lambda array: put(array, index, at(array, *index) + amount))(array)


def _reduced(values: Array, reduce: Callable[..., Array]) -> Array:
    """Reduce a vector by way of lanes, which keeps the chain of dependent steps short."""
    for lanes in (16, 4, 1):
        if values.size % lanes == 0 and values.size > lanes:
            values = routine(lambda rows: reduce(rows, (0,)))(values.reshape(-1, lanes))
    return values[0]


@routine
def largest(values: Array) -> Array:
    """Return the maximum of a vector."""
    return _reduced(values, lax.reduce_max)


@routine
def total(values: Array) -> Array:
    """Return the sum of a vector."""
    return _reduced(values, lax.reduce_sum)


def _fold(values: Array) -> list[Array]:
    """Fold a vector in half while it can be. This is vector work, which a running sum is not."""
    levels = [values]
    while levels[-1].size % 2 == 0:
        levels.append(routine(lambda v: v[: v.size // 2] + v[v.size // 2 :])(levels[-1]))
    return levels


@routine
def _descend(
    remaining: Array, index: Array, left: Array, right: Array, stride: int
) -> tuple[Array, Array]:
    # Rounding must never lead into a branch that has no weight.
    go = (remaining >= left) & (right > 0)
    return jnp.where(go, remaining - left, remaining), jnp.where(go, index + stride, index)


@routine
def draw(weights: Array, uniform: Array) -> Array:
    """Draw an index in proportion to `weights`, by descending a tree of partial sums."""
    *levels, top = _fold(weights)
    remaining, index = uniform * functools.reduce(jnp.add, list(top)), jnp.int32(0)
    for k in range(top.size - 1):
        rest = functools.reduce(jnp.add, list(top[k + 1 :]))
        remaining, index = _descend(remaining, index, top[k], rest * (index == k), 1)
    for level in reversed(levels):
        half = level.size // 2
        remaining, index = _descend(
            remaining, index, at(level, index), at(level, index + half), half
        )
    return jnp.asarray(index)
