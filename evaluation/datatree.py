"""Draws in ArviZ's format."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from dialact.inference.draws import Draws, describes_posterior

if TYPE_CHECKING:
    from xarray import DataTree

_FIRST = ("num_c", "entropy", "log_joint")


def posterior_names(draws: Draws) -> list[str]:
    """Name the traces that describe the posterior: the partition's, then the hyperparameters."""
    names = sorted(filter(describes_posterior, draws.trace), key=lambda n: ("smoothing" in n, n))
    first = [name for stem in _FIRST for name in names if name.startswith(stem)]
    return list(dict.fromkeys(first + names))


def to_datatree(draws: Draws, attrs: Mapping[str, str | int | float] | None = None) -> "DataTree":
    """Return the traces as an ArviZ DataTree over chain and draw.

    The group ``posterior`` holds the quantities that ignore how clusters are numbered, and
    ``sample_stats`` the rest of each step's record, such as the moves' acceptance rates.
    Warm-up sweeps are in ``warmup_posterior`` and ``warmup_sample_stats``.
    """
    from arviz_base import from_dict

    names = posterior_names(draws)
    groups = {"posterior": names, "sample_stats": [n for n in draws.trace if n not in names]}
    phases = {"": slice(draws.num_warmup, None), "warmup_": slice(draws.num_warmup)}
    traces = {
        name: trace.astype(np.int64) if name.startswith("num_c") else trace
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
