"""How a model declares its hyperparameters, and the priors that they can have.

A declaration is the only place that knows of a hyperparameter. Its keyword in `dialact.fit`, its
flag, its trace and the check of its range all follow from it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import betaln

from dialact.models.arrays import library_of
from dialact.models.errors import InputError

Value = Any
"""A number, or a NumPy or JAX array of numbers that share a prior."""


class GammaPrior(NamedTuple):
    """A Gamma prior on a positive hyperparameter, with mean ``shape / rate``."""

    shape: float
    rate: float

    @property
    def mean(self) -> float:
        """The prior mean."""
        return self.shape / self.rate

    def scaled(self, factor: float) -> "GammaPrior":
        """Return the prior of the same shape whose mean is `factor` times this one's."""
        return GammaPrior(self.shape, self.rate / factor)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Value:
        """Draw from the prior."""
        return rng.gamma(self.shape, size=size) / self.rate

    def shifted(self, value: Value, step: Value) -> Value:
        """Move a value by `step` on the log scale, where it is free of bounds."""
        return value * library_of(step).exp(step)

    def log_shape(self, value: Value) -> Value:
        """Return `log_density` but for a constant."""
        return self.shape * library_of(value).log(value) - self.rate * value

    def log_density(self, value: Value) -> Value:
        """Return the log-density of the value's logarithm."""
        return self.log_shape(value) + self.shape * math.log(self.rate) - math.lgamma(self.shape)


class BetaPrior(NamedTuple):
    """A Beta prior on a hyperparameter between 0 and 1, with mean ``a / (a + b)``."""

    a: float
    b: float

    @property
    def mean(self) -> float:
        """The prior mean."""
        return self.a / (self.a + self.b)

    def scaled(self, factor: float) -> "BetaPrior":
        """Return a prior whose mean has `factor` times the odds of this one's."""
        return BetaPrior(self.a, self.b / factor)

    def draw(self, rng: np.random.Generator, size: int | None = None) -> Value:
        """Draw from the prior."""
        return rng.beta(self.a, self.b, size)

    def shifted(self, value: Value, step: Value) -> Value:
        """Move a value by `step` on the scale of log-odds, where it is free of bounds."""
        return value / (value + (1 - value) * library_of(step).exp(-step))

    def log_shape(self, value: Value) -> Value:
        """Return `log_density` but for a constant."""
        xp = library_of(value)
        return self.a * xp.log(value) + self.b * xp.log1p(-value)

    def log_density(self, value: Value) -> Value:
        """Return the log-density of the value's log-odds."""
        return self.log_shape(value) - betaln(self.a, self.b)


Hyperprior = GammaPrior | BetaPrior


class Domain(NamedTuple):
    """The values that a hyperparameter may take, and the kind of prior that suits them."""

    description: str
    kind: type
    contains: Callable[[Any], bool]
    hyperprior: type[Hyperprior] = GammaPrior


POSITIVE = Domain("a positive number", float, lambda value: 0 < value < math.inf)
NOT_NEGATIVE = Domain("a number, zero or more", float, lambda value: 0 <= value < math.inf)
BELOW_ONE = Domain("a number, 0 or more and below 1", float, lambda v: 0 <= v < 1, BetaPrior)
UP_TO_ONE = Domain("a number above 0 and at most 1", float, lambda v: 0 < v <= 1, BetaPrior)
COUNT = Domain("a whole number, 1 or more", int, lambda value: 1 <= value < 2**31)
SWITCH = Domain("True or False", bool, lambda value: True)

_ACCEPTED: dict[type, Any] = {float: Real, int: Integral, bool: (bool, np.bool_), str: str}


def one_of(*choices: str) -> Domain:
    """Return the domain of a few named choices."""
    return Domain(" or ".join(choices), str, lambda value: value in choices)


class Declaration(NamedTuple):
    """What is known of one hyperparameter."""

    domain: Domain
    meaning: str

    def checked(self, name: str, value: Any) -> Any:
        """Return a value in the domain's own type, or refuse it."""
        kind = self.domain.kind
        is_kind = isinstance(value, _ACCEPTED[kind]) and (kind is bool or type(value) is not bool)
        if not (is_kind and self.domain.contains(value)):
            raise InputError(f"{name} must be {self.domain.description}, not {value!r}.")
        return kind(value)

    def checked_prior(self, name: str, pair: Any) -> Hyperprior:
        """Return any pair of positive numbers as the domain's kind of prior, or refuse it."""
        kind = self.domain.hyperprior
        is_pair = type(pair) in (list, tuple, kind) and len(pair) == 2
        if not (is_pair and all(isinstance(x, Real) and POSITIVE.contains(x) for x in pair)):
            family, parts = kind.__name__.removesuffix("Prior"), " and ".join(kind._fields)
            raise InputError(f"{name} must be a {family}'s positive {parts}, not {pair!r}.")
        return kind(*map(float, pair))


def hyperparameter(default: Any, domain: Domain, meaning: str) -> Any:
    """Declare a field of a model.

    To let it be inferred, give the model a second field, named with ``_prior`` added, that holds
    a `GammaPrior` or a `BetaPrior`. The value then starts at `default` and is resampled.
    """
    return field(default=default, metadata={"declaration": Declaration(domain, meaning)})


@dataclass(frozen=True)
class Declared:
    """Settings that are declared with `hyperparameter`, and checked when they are made."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            value, prior = getattr(self, name), self.hyperprior(name)
            if value is not None or getattr(type(self), name) is not None:
                object.__setattr__(self, name, declaration.checked(name, value))
            if prior is not None:
                prior = declaration.checked_prior(f"{name}_prior", prior)
                object.__setattr__(self, f"{name}_prior", prior)
                if value == 0 or (value == 1 and isinstance(prior, BetaPrior)):
                    raise InputError(f"{name} is inferred, so it cannot start at {value}.")

    @classmethod
    @cache
    def declarations(cls) -> dict[str, Declaration]:
        """Return each hyperparameter's declaration."""
        return {each.name: each.metadata["declaration"] for each in fields(cls) if each.metadata}

    @classmethod
    def keywords(cls) -> list[str]:
        """Name what a user may set: the hyperparameters, and the priors that they can have."""
        priors = [f"{name}_prior" for name in cls.declarations()]
        return [*cls.declarations(), *(name for name in priors if hasattr(cls, name))]

    def hyperprior(self, name: str) -> Hyperprior | None:
        """Return the prior of a hyperparameter, or None if it is held fixed."""
        return getattr(self, f"{name}_prior", None)

    @property
    def inferred(self) -> dict[str, Hyperprior]:
        """The prior of each hyperparameter that has one."""
        return {name: prior for name in self.declarations() if (prior := self.hyperprior(name))}

    def fixed(self, **values: Any) -> Self:
        """Return this model with the named hyperparameters held at the given values."""
        if unknown := set(values) - set(self.keywords()):
            raise InputError(f"{type(self).__name__} has no hyperparameter {min(unknown)}.")
        priors = {f"{name}_prior": None for name in values if self.hyperprior(name)}
        return replace(self, **priors | values)

    def at(self, **values: Value) -> Self:
        """Return this model at a sampler's present values, which keep their priors."""
        # A sampler calls this in every step, and its values need no check.
        moved = object.__new__(type(self))
        vars(moved).update(vars(self), **values)
        return moved
