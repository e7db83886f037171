"""The flags that hold a hyperparameter fixed, shared by the commands."""

import argparse
from collections.abc import Container
from typing import Any

_FLAGS = {
    "concentration": (float, "how readily a new cluster opens"),
    "smoothing": (float, "the pseudo-count of a word in a cluster"),
    "transition_concentration": (float, "acts, hdp-hmm: how alike the transition rows are"),
    "stickiness": (float, "acts, hdp-hmm: extra prior mass on staying in a state"),
    "power": (float, "acts, hdp-hmm, dpmm: the power of the likelihood, up to 1"),
    "transition_floor": (float, "ihmm: the pseudo-count of a transition"),
    "learning_rate": (float, "crook: how far an update moves a dish"),
    "moves_per_update": (int, "crook: the moves between dish updates"),
    "num_returns": (int, "crook: stop once this many customers in a row stay put"),
    "num_clusters": (int, "kmeans: the number of clusters, which it must be told"),
}


def add_hyperparameter_arguments(
    parser: argparse.ArgumentParser, names: Container[str] = _FLAGS
) -> None:
    """Add the flags of the named hyperparameters, or of all."""
    group = parser.add_argument_group("hyperparameters", "One that you give is held fixed.")
    for name, (kind, help) in _FLAGS.items():
        if name in names:
            metavar = "N" if kind is int else "X"
            group.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=help)


def hyperparameter_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that were given, as keywords of `dialact.fit`."""
    return {name: value for name in _FLAGS if (value := getattr(args, name, None)) is not None}
