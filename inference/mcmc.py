"""The collapsed kernels under `numpyro.infer.MCMC`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray
from numpyro.infer.mcmc import MCMCKernel

from dialact.inference.collapsed.gibbs import CollapsedGibbs, State
from dialact.inference.collapsed.slots import capacity_for
from dialact.inference.draws import describes_posterior, partition_statistics
from dialact.inference.xla import padded
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.model import Model

FIRST_CLUSTERS = (2, 64)
"""A chain of an exact model starts from a number of random clusters between these."""


class GibbsState(NamedTuple):
    """A chain's state, in shapes that do not depend on the number of clusters.

    Attributes
    ----------
    z
        The sites that `MCMC.get_samples` returns: the traces of a fit, and ``labels``.
    info
        The rest of the step's record. Ask for it as ``extra_fields=["info.acceptance_split"]``.
    snapshot
        What the next sweep starts from. Its ``weights`` are padded beyond `capacity`.
    """

    z: dict[str, Array]
    info: dict[str, Array]
    snapshot: dict[str, Array]
    capacity: Int[Array, ""]
    sweep: Int[Array, ""]
    rng_key: PRNGKeyArray


class GibbsKernel(MCMCKernel):  # type: ignore[misc]
    """`CollapsedGibbs` as a NumPyro kernel, for any of the collapsed models.

    NumPyro needs fixed shapes, and the number of clusters has no bound. So each step calls out to
    the host and counts the partition afresh, which makes it slower than `dialact.fit`.

    `MCMC.run` takes ``init_params`` with ``labels`` or any inferred hyperparameter, and no other
    arguments, since the kernel has its model and data already. Unless it is given labels, it
    anneals for two thirds of the warm-up.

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

    def _step(self, rng: np.random.Generator, state: State, sweep: int) -> tuple[Any, ...]:
        state, info = self._gibbs.step(rng, state, sweep)
        snapshot = self._gibbs.snapshot(state)
        sites: dict[str, Any] = partition_statistics(snapshot["labels"])
        sites |= {name: info.pop(name) for name in list(info) if describes_posterior(name)}
        if "smoothing" in snapshot and "smoothing" not in sites:
            # The programs have one site for all views.
            sites["smoothing"] = snapshot["smoothing"]
        if self._keep_labels:
            sites["labels"] = snapshot["labels"]
        most = capacity_for(2 * len(snapshot["labels"]) + 100)
        snapshot["weights"] = padded(snapshot["weights"], most + 1)

        def narrow(value: Any) -> np.ndarray:
            is_whole = np.asarray(value).dtype.kind == "i"
            return np.asarray(value, np.int32 if is_whole else np.float32)

        parts = sites, info, snapshot, state.partition.capacity, sweep + 1
        return tuple(jax.tree.map(narrow, parts))

    def _start(self, seed: Any, given: Mapping[str, Any]) -> tuple[Any, ...]:
        rng, gibbs = np.random.default_rng(np.asarray(seed)), self._gibbs
        if "labels" in given:
            state = gibbs.start_at(np.unique(given["labels"], return_inverse=True)[1])
        elif gibbs.model.exact:
            number = round(np.exp(rng.uniform(*np.log(FIRST_CLUSTERS))))
            state = gibbs.start_at(rng.integers(number, size=gibbs.data.num_utterances))
        else:
            state = gibbs.init(rng, 0)
        state = state._replace(model=state.model.at_traces(given, gibbs.data.num_views))
        return self._step(rng, state, 0)

    def _advance(
        self, seed: Array, snapshot: dict[str, Array], capacity: Array, sweep: Array
    ) -> tuple[Any, ...]:
        arrays = {name: np.array(value) for name, value in snapshot.items()}
        arrays["weights"] = arrays["weights"][: int(capacity) + 1]
        rng = np.random.default_rng(np.asarray(seed))
        return self._step(rng, self._gibbs.restore(arrays), int(sweep))

    def _check_start(self, given: Mapping[str, Any]) -> None:
        model, data = self._gibbs.model, self._gibbs.data
        known = dict.fromkeys(
            ["labels", *model.inferred, *model.with_views(data.num_views).traces()]
        )
        if unknown := set(given) - set(known):
            raise InputError(f"init_params may hold {', '.join(known)}, but not {min(unknown)}.")
        if "labels" in given and np.shape(given["labels"])[-1:] != (data.num_utterances,):
            raise InputError(f"init_params needs a label for each of {data.num_utterances:,} rows.")

    def init(
        self,
        rng_key: PRNGKeyArray,
        num_warmup: int,
        init_params: Mapping[str, Any] | None,
        model_args: tuple[Any, ...],
        model_kwargs: dict[str, Any],
    ) -> GibbsState:
        """Return the state after a first sweep, for one key or for a batch of them."""
        if model_args or model_kwargs:
            raise InputError("GibbsKernel has its model and data already. Give run only a key.")
        given = dict(init_params or {})
        self._check_start(given)
        anneals = self._gibbs.model.exact and "labels" not in given
        self._gibbs = replace(self._gibbs, annealing=2 * num_warmup // 3 if anneals else 0)
        # Running this once outside a callback also compiles the sweep, and gives the shapes.
        example = self._start(np.zeros(4, np.uint32), {})

        def start(key: PRNGKeyArray, given: dict[str, Any]) -> GibbsState:
            return _on_host(self._start, example, key, given)

        return (jax.vmap(start) if _is_batch(rng_key) else start)(rng_key, given)

    def sample(
        self, state: GibbsState, model_args: tuple[Any, ...], model_kwargs: dict[str, Any]
    ) -> GibbsState:
        """Run one sweep, with the moves that follow it."""

        def advance(state: GibbsState) -> GibbsState:
            return _on_host(self._advance, state[:5], state.rng_key, *state[2:5])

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
    parts = jax.pure_callback(function, shapes, seed, *args, vmap_method="sequential")
    return GibbsState._make((*parts, rng_key))
