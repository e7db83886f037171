"""Draws in ArviZ's format."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from dialact.inference.draws import Draws

if TYPE_CHECKING:
    from xarray import DataTree

_POSTERIOR = (
    "num_clusters",
    "entropy",
    "log_joint",
    "concentration",
    "transition_concentration",
    "smoothing",
)


def posterior_names(draws: Draws) -> list[str]:
    """Name the traces that describe the posterior, as opposed to the sampler's own bookkeeping."""
    return [name for stem in _POSTERIOR for name in sorted(draws.trace) if name.startswith(stem)]


def to_datatree(draws: Draws, attrs: Mapping[str, str | int | float] | None = None) -> "DataTree":
    """Return the traces as an ArviZ DataTree over chain and draw.

    The group ``posterior`` holds the quantities that ignore how clusters are numbered, and
    ``sample_stats`` whatever else the sampler recorded. Warm-up sweeps are in
    ``warmup_posterior`` and ``warmup_sample_stats``.
    """
    from arviz_base import from_dict

    names = posterior_names(draws)
    groups = {"posterior": names, "sample_stats": [n for n in draws.trace if n not in names]}
    phases = {"": slice(draws.num_warmup, None), "warmup_": slice(draws.num_warmup)}
    traces = {
        name: trace.astype(np.int64) if name.startswith("num_clusters") else trace
        for name, trace in draws.trace.items()
    }
    arrays = {
        prefix + group: {name: traces[name][:, sweeps] for name in members}
        for prefix, sweeps in phases.items()
        for group, members in groups.items()
        if members and traces[members[0]][:, sweeps].size
    }
    with warnings.catch_warnings():
        # ArviZ takes a run with fewer draws than chains for a transposed array.
        warnings.filterwarnings("ignore", "Found chain dimension to be longer", UserWarning)
        tree: DataTree = from_dict(
            arrays,
            sample_dims=["chain", "draw"],
            save_warmup=True,
            attrs={"/": {"inference_library": "dialact", **(attrs or {})}},
        )
    return tree
