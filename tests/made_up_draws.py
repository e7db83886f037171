"""Draws that show each way in which a run can go right or wrong."""

import numpy as np

from dialact.inference.draws import Draws
from dialact.models.catalogue import MODELS


def noise(shape=(4, 200), seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def draws_of(counts, partitions=None, num_warmup=0, **traces):
    """Draws with these numbers of clusters, and by default one partition in every chain."""
    counts = np.asarray(counts, float)
    num_chains, num_sweeps = counts.shape
    if partitions is None:
        partitions = np.tile(np.arange(300) % 5, (num_chains, min(3, num_sweeps), 1))
    trace = dict.fromkeys(("num_clusters", "num_clusters_95", "num_clusters_99"), counts)
    trace |= {"entropy": np.log(counts), "log_joint": noise(counts.shape, 1) - 1000}
    kept = np.linspace(num_warmup, num_sweeps - 1, partitions.shape[1]).astype(int)
    return Draws(trace | traces, num_warmup, partitions, kept)


_MIXED = 10 + noise().round()
_APART = 4.0 * np.arange(4)[:, None]
_LONG = 30 + noise((8, 4000)).round() + np.arange(8)[:, None] % 3
_DPMM = MODELS["dpmm"]
_SINGLETONS = np.tile(np.maximum(np.arange(300) - 100, 0), (4, 3, 1))

CASES = {
    "converged": (draws_of(_MIXED), _DPMM, {}),
    "constant": (draws_of(np.full((4, 100), 5)), _DPMM, {}),
    "imprecise": (draws_of(np.tile([5, 6], 4).repeat(10) + np.zeros((2, 1))), _DPMM, {}),
    "modes": (draws_of(np.full((4, 200), 5), log_joint=noise() + _APART), _DPMM, {}),
    "disagree": (draws_of(_MIXED + _APART), _DPMM, {}),
    "approximate": (draws_of(_LONG, num_warmup=2000), _DPMM, {}),
    "stuck": (draws_of(np.full((4, 100), 5) + _APART), _DPMM, {}),
    "single_chain": (draws_of(_MIXED[:1]), _DPMM, {}),
    "too_short": (draws_of(_MIXED[:, :2], num_warmup=1), _DPMM, {}),
    "variational": (draws_of(_MIXED[:1]), _DPMM, {"method": "vi", "truncation": 64}),
    "truncated": (draws_of(np.full((4, 100), 5)), _DPMM, {"method": "blocked", "truncation": 5}),
    "runaway": (draws_of(_MIXED + 190, _SINGLETONS), MODELS["ihmm"], {}),
    "given": (draws_of(np.full((4, 2), 5), num_warmup=1), None, {"method": "kmeans"}),
}
"""By the status that each deserves: the draws, their model, and the options of `diagnose`."""
