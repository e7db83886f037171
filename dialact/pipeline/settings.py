"""The choices that define a fit, their defaults, and which of them go together.

The command line's help reads this module, so it imports nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

from dialact.models.catalogue import MODELS, GammaPrior, Model, acts_power
from dialact.models.errors import InputError

if TYPE_CHECKING:
    from dialact.models.dishes import CrookModel

_MIXTURE = ("concentration", "smoothing", "power", "base", "concentration_prior", "smoothing_prior")
_HMM = (*_MIXTURE, "transition_concentration", "stickiness", "transition_concentration_prior")

HYPERPARAMETERS = {
    "acts": _HMM,
    "hdp-hmm": _HMM,
    "dpmm": _MIXTURE,
    "ihmm": ("concentration", "smoothing", "transition_floor"),
    "crp": ("concentration", "smoothing"),
    "crook": (
        "concentration",
        "smoothing",
        "learning_rate",
        "moves_per_update",
        "num_returns",
        "renormalise",
    ),
    "kmeans": ("num_clusters",),
}
"""Every model, with the hyperparameters that a user may set."""

METHODS = ("gibbs", "blocked", "vi", "svi")
VARIATIONAL = ("vi", "svi")

DEFAULT_CHAINS = 4
DEFAULT_SWEEPS = {
    "gibbs": 300,
    "blocked": 300,
    "vi": 500,
    "svi": 500,
    "ihmm": 100,
    "crp": 100,
    "crook": 100,
    "kmeans": 1,
}
"""By model where the model is listed, and otherwise by method."""

CHECKPOINT_SECONDS = 30.0


def default_features(model: str) -> dict[str, Any]:
    """Return a model's own features, as keyword arguments of `dialact.features.Features`."""
    return {"name": "cues" if model == "acts" else "bow", "mark_speakers": model == "crook"}


@dataclass(frozen=True)
class Settings:
    """How to fit. `dialact.fit` describes each setting, and `Settings.checked` builds one."""

    model: str
    method: str
    chains: int
    sweeps: int
    seed: int
    truncation: int | None = None
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    initial_clusters: int | None = None

    @classmethod
    def checked(
        cls,
        model: str,
        method: str,
        chains: int | None,
        sweeps: int | None,
        seed: int,
        truncation: int | None,
        hyperparameters: Mapping[str, Any],
        initial_clusters: int | None = None,
    ) -> Self:
        """Fill in the defaults, and refuse what cannot be fitted, before any work is done."""
        _check_choices(model, method, truncation)
        _check_hyperparameters(model, hyperparameters)
        if sweeps is None:
            sweeps = DEFAULT_SWEEPS.get(model, DEFAULT_SWEEPS[method])
        elif model == "kmeans":
            raise InputError("kmeans always runs until it converges, so it takes no sweeps.")
        if chains is None:
            chains = 1 if method == "svi" else DEFAULT_CHAINS
        elif method == "svi" and chains != 1:
            raise InputError("svi is a single optimisation, so it takes no more than one chain.")
        if initial_clusters is not None:
            if method != "gibbs" or model not in MODELS:
                raise InputError(f"initial_clusters is only for gibbs on {', '.join(MODELS)}.")
            initial_clusters = whole_number("initial_clusters", initial_clusters, 1)
        settings = cls(
            model=model,
            method=method,
            chains=whole_number("chains", chains, 1),
            sweeps=whole_number("sweeps", sweeps, 1),
            seed=whole_number("seed", seed, 0),
            truncation=None if truncation is None else whole_number("truncation", truncation, 2),
            hyperparameters={name: _typed(name, value) for name, value in hyperparameters.items()},
            initial_clusters=initial_clusters,
        )
        settings.build_model(num_utterances=1)
        return settings

    @property
    def algorithm(self) -> str:
        """The method, or the model's name where it has an algorithm of its own."""
        return self.method if self.model in MODELS else self.model

    def build_model(self, num_utterances: int) -> "Model | CrookModel | None":
        """Return the model for a corpus, with the user's hyperparameters. K-means has none."""
        if self.model == "kmeans":
            return None
        if self.model == "crook":
            from dialact.models.dishes import CrookModel

            return CrookModel(**self.hyperparameters)
        values = dict(self.hyperparameters)
        if self.model == "acts":
            values.setdefault("power", acts_power(num_utterances))
        priors: dict[str, Any] = {
            name: GammaPrior(*values.pop(name)) for name in list(values) if name.endswith("_prior")
        }
        return replace(MODELS[self.model].fixed(**values), **priors)


def whole_number(name: str, value: Any, least: int) -> int:
    """Return a setting as an int, or refuse it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def _check_choices(model: str, method: str, truncation: int | None) -> None:
    for name, value, choices in (
        ("model", model, (*HYPERPARAMETERS,)),
        ("method", method, METHODS),
    ):
        if value not in choices:
            raise InputError(f"There is no {name} {value!r}; choose from {', '.join(choices)}.")
    if method != "gibbs" and not (model in MODELS and MODELS[model].exact):
        raise InputError(f"The method {method} fits acts, hdp-hmm and dpmm, but not {model}.")
    if truncation is not None and method == "gibbs":
        raise InputError("A truncation is only for the methods blocked, vi and svi.")


def _check_hyperparameters(model: str, given: Mapping[str, Any]) -> None:
    for name in given:
        if name not in HYPERPARAMETERS[model]:
            known = ", ".join(HYPERPARAMETERS[model])
            raise InputError(f"The model {model} has no {name}; its settings are {known}.")
        if f"{name}_prior" in given:
            raise InputError(
                f"Give {name} to hold it fixed, or {name}_prior to infer it; not both."
            )
    if model == "kmeans" and "num_clusters" not in given:
        raise InputError("kmeans must be told the number of clusters: give --num-clusters.")


def _typed(name: str, value: Any) -> Any:
    """Return a hyperparameter in the type that JSON gives back. The model checks its range."""
    if name in ("num_clusters", "moves_per_update", "num_returns"):
        return whole_number(name, value, 1)
    if name == "renormalise":
        return bool(value)
    if name == "base":
        if value not in ("uniform", "frequency"):
            raise InputError(f"base must be uniform or frequency, not {value!r}.")
        return value
    if name.endswith("_prior"):
        pair = [_number(name, part) for part in value] if isinstance(value, list | tuple) else []
        if len(pair) != 2 or not all(0 < part < float("inf") for part in pair):
            raise InputError(f"{name} must be a Gamma's positive shape and rate, not {value!r}.")
        return pair
    return _number(name, value)


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}.")
    return float(value)
