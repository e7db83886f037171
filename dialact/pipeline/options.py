"""Sort the loose keywords of `fit` and `compare` by what they set."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from inspect import signature
from typing import Any

from dialact.features import Features
from dialact.models.catalogue import CATALOGUE
from dialact.models.errors import InputError
from dialact.models.model import Model
from dialact.pipeline.problem import is_counts
from dialact.pipeline.settings import default_features, model_name
from dialact.readers.options import ReadOptions


def sort_options(
    caller: Callable[..., Any],
    data: Any,
    model: str | Model,
    features: str | Features | None,
    options: Mapping[str, Any],
) -> tuple[dict[str, Any], Features, dict[str, Any]]:
    """Return the hyperparameters, the features and the options for reading."""
    models = [*CATALOGUE.values(), *([model] if isinstance(model, Model) else [])]
    kinds: list[Collection[str]] = [
        {name for each in models for name in each.keywords()},
        [field.name for field in fields(Features) if field.name != "name"],
        [field.name for field in fields(ReadOptions)],
    ]
    known = [name for kind in kinds for name in kind]
    if unknown := [name for name in options if name not in known]:
        near = get_close_matches(unknown[0], [*known, *signature(caller).parameters], n=1)
        hint = f" Did you mean {near[0]}?" if near else ""
        raise InputError(f"There is no setting {unknown[0]!r} in {caller.__name__}.{hint}")
    hyperparameters, feature_options, read_options = (
        {name: value for name, value in options.items() if name in kind and value is not None}
        for kind in kinds
    )
    if is_counts(data) and (features is not None or feature_options):
        raise InputError("Counts are features already, so they take no feature settings.")
    if not isinstance(features, Features):
        default = Features(**default_features(model_name(model)))
        features = replace(default, name=features or default.name)
    return hyperparameters, replace(features, **feature_options), read_options
