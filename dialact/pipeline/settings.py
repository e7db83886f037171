"""The choices that define a fit, their defaults, and which of them go together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from dialact.inference.catalogue import METHODS
from dialact.models.catalogue import CATALOGUE, MODELS, acts_power
from dialact.models.errors import InputError
from dialact.models.hyperparameters import Declared
from dialact.models.model import Model

CHOSEN_METHODS = [name for name in METHODS if name not in CATALOGUE]
"""What ``method`` may be."""

VARIATIONAL = [name for name, method in METHODS.items() if method.optimise]

MAX_CHAINS = 1000
MAX_STICKS = 4096
"""The highest truncation. An HMM's transitions then take about 2 GB a chain."""

BY_CORPUS = 0
"""Stands for the default number of sweeps, until the size of the corpus is known."""


def default_features(model: str) -> dict[str, Any]:
    """Return a model's own features, as keyword arguments of `dialact.features.Features`."""
    return {"name": "cues" if model == "acts" else "bow", "mark_speakers": model == "crook"}


def model_name(model: str | Model) -> str:
    """Return the name of a model that is given by name or as an object, or refuse it."""
    if isinstance(model, Model):
        return model.name or type(model).__name__
    if not isinstance(model, str) or model not in CATALOGUE:
        raise InputError(f"There is no model {model!r}; choose from {', '.join(CATALOGUE)}.")
    return model


@dataclass(frozen=True)
class Settings:
    """How to fit. `dialact.fit` describes each setting, and `Settings.checked` builds one.

    Attributes
    ----------
    model
        The model's name.
    own_model
        The model itself, if it was given as an object.
    """

    model: str
    method: str
    chains: int
    sweeps: int
    seed: int
    truncation: int | None = None
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    initial_clusters: int | None = None
    own_model: Model | None = None

    @classmethod
    def checked(
        cls,
        model: str | Model,
        method: str,
        chains: int | None,
        sweeps: int | None,
        seed: int,
        truncation: int | None,
        hyperparameters: Mapping[str, Any],
        initial_clusters: int | None = None,
    ) -> Self:
        """Fill in the defaults, and refuse what cannot be fitted, before any work is done."""
        name, own = model_name(model), model if isinstance(model, Model) else None
        declared = own or CATALOGUE[name]
        _check_method(name, declared, method, truncation)
        if sweeps is not None and name == "kmeans":
            raise InputError("kmeans always runs until it converges, so it takes no sweeps.")
        if method == "svi" and chains not in (None, 1):
            raise InputError("svi is a single optimisation, so it takes no more than one chain.")
        if initial_clusters is not None:
            if method != "gibbs" or not isinstance(declared, Model):
                raise InputError(f"initial_clusters is only for gibbs on {', '.join(MODELS)}.")
            initial_clusters = whole_number("initial_clusters", initial_clusters, 1)
        if truncation is not None:
            truncation = whole_number("truncation", truncation, 2, MAX_STICKS)
        chains = METHODS[method].chains if chains is None else chains
        return cls(
            model=name,
            method=method,
            chains=whole_number("chains", chains, 1, MAX_CHAINS),
            sweeps=BY_CORPUS if sweeps is None else whole_number("sweeps", sweeps, 1),
            seed=whole_number("seed", seed, 0),
            truncation=truncation,
            hyperparameters=_checked_values(name, declared, hyperparameters),
            initial_clusters=initial_clusters,
            own_model=own,
        )

    @property
    def algorithm(self) -> str:
        """The method, or the model's name where it has an algorithm of its own."""
        return self.model if self.own_model is None and self.model in METHODS else self.method

    def for_corpus(self, num_utterances: int) -> Self:
        """Fill in the default number of sweeps, if none was given."""
        default = METHODS[self.algorithm].sweeps(self.build_model(num_utterances), num_utterances)
        return replace(self, sweeps=default) if self.sweeps == BY_CORPUS else self

    def build_model(self, num_utterances: int) -> Declared:
        """Return the model for a corpus, with the user's hyperparameters."""
        values = dict(self.hyperparameters)
        if self.model == "acts" and self.own_model is None:
            values.setdefault("power", acts_power(num_utterances))
        return (self.own_model or CATALOGUE[self.model]).fixed(**values)


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Return a setting as an int, or refuse it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} can be at most {most:,}, not {int(value):,}.")
    return int(value)


def _check_method(name: str, model: Declared, method: str, truncation: int | None) -> None:
    if method not in CHOSEN_METHODS:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(CHOSEN_METHODS)}.")
    if method != "gibbs" and not METHODS[method].fits(model):
        suited = ", ".join(known for known, each in MODELS.items() if METHODS[method].fits(each))
        raise InputError(f"The method {method} fits {suited}, but not {name}.")
    if truncation is not None and not METHODS[method].truncated:
        truncated = ", ".join(known for known, each in METHODS.items() if each.truncated)
        raise InputError(f"A truncation is only for the methods {truncated}.")


def _checked_values(name: str, model: Declared, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return hyperparameters in the types that JSON gives back, or refuse them."""
    for keyword in given:
        if keyword not in model.keywords():
            known = ", ".join(model.keywords())
            raise InputError(f"The model {name} has no {keyword}; its settings are {known}.")
        if f"{keyword}_prior" in given:
            raise InputError(
                f"Give {keyword} to hold it fixed, or {keyword}_prior to infer it; not both."
            )
    if name == "kmeans" and "num_clusters" not in given:
        raise InputError("kmeans must be told the number of clusters: give --num-clusters.")
    checked = vars(model.fixed(**given))
    return {key: list(checked[key]) if key.endswith("_prior") else checked[key] for key in given}
