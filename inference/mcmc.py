"""The collapsed kernels under `numpyro.infer.MCMC`."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray
from numpyro.infer.mcmc import MCMCKernel

from dialact.inference.collapsed.gibbs import CollapsedGibbs, State, capacity_for
from dialact.inference.draws import partition_statistics
from dialact.inference.kernel import Statistics
from dialact.inference.xla import padded
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues


class GibbsState(NamedTuple):
    """A chain's state, in shapes that do not depend on the number of clusters.

    Attributes
    ----------
    z
        The sites that `MCMC.get_samples` returns: the statistics of a sweep, and ``labels``.
    snapshot
        What the next sweep starts from. Its ``weights`` are padded beyond `capacity`.
    """

    z: dict[str, Array]
    snapshot: dict[str, Array]
    capacity: Int[Array, ""]
    rng_key: PRNGKeyArray


class GibbsKernel(MCMCKernel):  # type: ignore[misc]
    """`CollapsedGibbs` as a NumPyro kernel, for any of the collapsed models.

    NumPyro needs fixed shapes, and the number of clusters has no bound. So each step calls out to
    the host and counts the partition afresh, which makes it slower than `dialact.fit`.

    Parameters
    ----------
    keep_labels
        Whether to collect the labels of every draw, which takes memory for draws × utterances.
    """

    sample_field = "z"
    model = None
    """ArviZ looks for a NumPyro program here. The collapsed models have none."""

    def __init__(self, model: Model, data: Dialogues, keep_labels: bool = True) -> None:
        self._gibbs = CollapsedGibbs(model, data)
        self._keep_labels = keep_labels

    def _pack(self, state: State, statistics: Statistics) -> tuple[Any, ...]:
        snapshot = self._gibbs.snapshot(state)
        sites: dict[str, Any] = partition_statistics(snapshot["labels"]) | statistics
        if self._keep_labels:
            sites["labels"] = snapshot["labels"]
        most = capacity_for(2 * len(snapshot["labels"]) + 100)
        snapshot["weights"] = padded(snapshot["weights"], most + 1)

        def narrow(value: Any) -> np.ndarray:
            return np.asarray(
                value, np.int32 if np.asarray(value).dtype.kind == "i" else np.float32
            )

        return tuple(jax.tree.map(narrow, (sites, snapshot, state.tables.capacity)))

    def _start(self, seed: Array) -> tuple[Any, ...]:
        rng = np.random.default_rng(np.asarray(seed))
        state = self._gibbs.init(rng, chain=int(rng.integers(2**16)))
        return self._pack(*self._gibbs.step(rng, state, 0))

    def _advance(self, seed: Array, snapshot: dict[str, Array], capacity: Array) -> tuple[Any, ...]:
        arrays = {name: np.array(value) for name, value in snapshot.items()}
        arrays["weights"] = arrays["weights"][: int(capacity) + 1]
        rng = np.random.default_rng(np.asarray(seed))
        return self._pack(*self._gibbs.step(rng, self._gibbs.restore(arrays), 1))

    def init(
        self,
        rng_key: PRNGKeyArray,
        num_warmup: int,
        init_params: Any,
        model_args: tuple[Any, ...],
        model_kwargs: dict[str, Any],
    ) -> GibbsState:
        """Return the state after a first sweep, for one key or for a batch of them."""
        # Running this once outside a callback also compiles the sweep, and gives the shapes.
        example = self._start(np.zeros(4, np.uint32))  # type: ignore[arg-type]

        def start(key: PRNGKeyArray) -> GibbsState:
            return _on_host(self._start, example, key)

        return jax.vmap(start)(rng_key) if _is_batch(rng_key) else start(rng_key)

    def sample(
        self, state: GibbsState, model_args: tuple[Any, ...], model_kwargs: dict[str, Any]
    ) -> GibbsState:
        """Run one sweep, with the moves that follow it."""

        def advance(state: GibbsState) -> GibbsState:
            return _on_host(self._advance, state[:3], state.rng_key, state.snapshot, state.capacity)

        return jax.vmap(advance)(state) if _is_batch(state.rng_key) else advance(state)

    def get_diagnostics_str(self, state: GibbsState) -> str:
        """Return what the progress bar shows."""
        return f"{state.z['num_clusters']} clusters"


def _is_batch(rng_key: PRNGKeyArray) -> bool:
    return jax.random.key_data(rng_key).ndim > 1


def _on_host(function: Any, example: Any, rng_key: PRNGKeyArray, *args: Any) -> GibbsState:
    rng_key, seed_key = jax.random.split(rng_key)
    shapes = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype), example)
    seed = jax.random.bits(seed_key, (4,), np.uint32)
    sites, snapshot, capacity = jax.pure_callback(
        function, shapes, seed, *args, vmap_method="sequential"
    )
    return GibbsState(sites, snapshot, capacity, rng_key)
