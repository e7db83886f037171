"""The flags that hold a hyperparameter fixed. Each follows from a model's declaration of it."""

import argparse
from collections.abc import Iterable
from typing import Any


def add_hyperparameter_arguments(parser: argparse.ArgumentParser, models: Iterable[str]) -> None:
    """Add a flag for each hyperparameter of the named models."""
    from dialact.models.catalogue import CATALOGUE

    declared = {model: CATALOGUE[model].declarations() for model in models}
    flags = {name: each for found in declared.values() for name, each in found.items()}
    group = parser.add_argument_group("hyperparameters", "One that you give is held fixed.")
    for name, (domain, meaning) in flags.items():
        owners = [model for model, found in declared.items() if name in found]
        help = meaning if len(owners) == len(declared) else f"{meaning} ({', '.join(owners)})"
        flag = f"--{name.replace('_', '-')}"
        if domain.kind is bool:
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=help)
        else:
            metavar = {int: "N", float: "X", str: "NAME"}[domain.kind]
            group.add_argument(flag, type=domain.kind, metavar=metavar, help=help)
    parser.set_defaults(hyperparameters=list(flags))


def hyperparameter_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that were given, as keywords of `dialact.fit`."""
    given = {name: getattr(args, name) for name in args.hyperparameters}
    return {name: value for name, value in given.items() if value is not None}
