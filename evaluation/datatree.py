"""Draws in ArviZ's format."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Shaped

from dialact.inference.draws import Draws, describes_posterior

if TYPE_CHECKING:
    from xarray import DataTree

_FIRST = ("num_c", "entropy", "log_joint")


def posterior_names(draws: Draws) -> list[str]:
    """Name the traces that describe the posterior: the partition's, then the hyperparameters."""
    names = sorted(filter(describes_posterior, draws.trace), key=lambda n: ("smoothing" in n, n))
    first = [name for stem in _FIRST for name in names if name.startswith(stem)]
    return list(dict.fromkeys(first + names))


def trace_groups(draws: Draws) -> dict[str, dict[str, Shaped[np.ndarray, "chain draw"]]]:
    """Sort the traces into ArviZ's groups.

    The group ``posterior`` holds the quantities that ignore how clusters are numbered, and
    ``sample_stats`` whatever else the sampler recorded. Warm-up sweeps are in
    ``warmup_posterior`` and ``warmup_sample_stats``.
    """
    names = posterior_names(draws)
    groups = {"posterior": names, "sample_stats": [n for n in draws.trace if n not in names]}
    phases = {"": slice(draws.num_warmup, None), "warmup_": slice(draws.num_warmup)}
    traces = {
        name: trace.astype(np.int64) if name.startswith("num_c") else trace
        for name, trace in draws.trace.items()
    }
    return {
        prefix + group: {name: traces[name][:, sweeps] for name in members}
        for prefix, sweeps in phases.items()
        for group, members in groups.items()
        if members and traces[members[0]][:, sweeps].size
    }


def to_datatree(draws: Draws, attrs: Mapping[str, str | int | float] | None = None) -> "DataTree":
    """Return the `trace_groups` as an ArviZ DataTree over chain and draw."""
    from arviz_base import from_dict

    with warnings.catch_warnings():
        # ArviZ takes a run with fewer draws than chains for a transposed array.
        warnings.filterwarnings("ignore", "Found chain dimension to be longer", UserWarning)
        tree: DataTree = from_dict(
            trace_groups(draws),
            sample_dims=["chain", "draw"],
            save_warmup=True,
            attrs={"/": {"inference_library": "dialact", **(attrs or {})}},
        )
    return tree
