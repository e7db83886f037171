"""Kernels kept on disk as JAX exports, so that a later process need not trace them again.

JAX's own cache spares the compiling, but finds its entries by tracing, which takes seconds.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import jax
from jax import export

FOLDER_VARIABLE = "DIALACT_KERNEL_DIR"
"""Names the folder. The command line sets it, and without it nothing is kept."""


def kept(jitted: Any, jit_again: Callable[[Any], Any], folder: Path) -> Callable[..., Any]:
    """Return a jitted function that reads its trace from `folder`, or else writes it there.

    Static arguments must be passed by keyword, and be told apart by their `repr`.
    """
    loaded: dict[Any, Any] = {}
    lock = threading.Lock()

    def call(*arguments: Any, **static: Any) -> Any:
        leaves, tree = jax.tree.flatten(arguments)
        signature = tree, tuple((leaf.shape, leaf.dtype) for leaf in leaves), *static.items()
        with lock:
            if signature not in loaded:
                if all(map(_is_ours, static.values())):
                    traced = _load(jitted, arguments, static, folder).call
                else:
                    traced = partial(jitted, **static)
                loaded[signature] = jit_again(traced)
        return loaded[signature](*arguments)

    return call


def _is_ours(value: Any) -> bool:
    """Tell whether `_source_digest` covers a value's code. It does not cover a user's own prior."""
    return type(value).__module__.partition(".")[0] in ("builtins", "dialact")


def _load(jitted: Any, arguments: Any, static: dict[str, Any], folder: Path) -> export.Exported:
    jax.tree.map(lambda _: None, arguments, is_leaf=_register)
    shapes = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype), arguments)
    precision = jax.dtypes.canonicalize_dtype(float)
    identity = f"{_source_digest()} {jax.__version__} {precision} {shapes} {static}"
    path = folder / f"{jitted.__name__}-{hashlib.sha256(identity.encode()).hexdigest()}"
    if path.exists():
        return export.deserialize(bytearray(path.read_bytes()))
    exported = export.export(jax.jit(partial(jitted, **static)), platforms=["cpu"])(*shapes)
    # In a folder that cannot be written to, every run traces.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        written = path.with_suffix(f".{os.getpid()}")
        written.write_bytes(exported.serialize())
        written.replace(path)
    return exported


def _register(node: Any) -> bool:
    """Let the named tuples among the arguments be saved. No node is taken for a leaf."""
    if hasattr(node, "_fields"):
        kind: Any = type(node)
        _register_type(kind)
    return False


@cache
def _register_type(kind: type) -> None:
    name = f"{kind.__module__}.{kind.__qualname__}"
    export.register_namedtuple_serialization(kind, serialized_name=name)


@cache
def _source_digest() -> str:
    """Hash the code that kernels are traced from, so that no edit leaves a stale one in use."""
    packages = Path(__file__).resolve().parents[1]
    paths = sorted(
        path for name in ("models", "inference") for path in (packages / name).rglob("*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
