"""What every model answers: a prior over partitions, and the settings of the words' likelihood."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, Self

import numpy as np
from jaxtyping import Float, Int, Real

from dialact.models.arrays import Array
from dialact.models.data import Dialogues
from dialact.models.hyperparameters import (
    POSITIVE,
    UP_TO_ONE,
    Declared,
    GammaPrior,
    Value,
    hyperparameter,
    one_of,
)
from dialact.models.seating import Seating

SMOOTHING = "the mean pseudo-count of a word in a cluster"
CONCENTRATION = "how readily a new cluster opens"


@dataclass(frozen=True, kw_only=True)
class Model(Declared, ABC):
    """A prior over partitions, with Dirichlet priors on each cluster's words.

    Each file in `dialact.models.priors` has one subclass. The samplers, their moves, prediction
    and the diagnostics know a prior only through the methods here.

    Attributes
    ----------
    name
        The model's name in `MODELS`. Your own prior goes by the name of its class.
    smoothing
        The paper's β. In a sampler's state it has a value for each view.
    sequential
        Whether clusters follow a Markov chain within each dialogue, or form a mixture.
    exact
        Whether the sampler draws from a posterior. The rules of Higashinaka et al. have none.
    has_sticks
        Whether the weights are those of a Dirichlet process, as the truncated methods assume.
    """

    name: str = field(default="", repr=False, compare=False)
    smoothing: Value = hyperparameter(0.1, POSITIVE, SMOOTHING)

    sequential: ClassVar[bool] = False
    exact: ClassVar[bool] = False
    has_sticks: ClassVar[bool] = False
    base = "uniform"
    power = 1.0

    subclasses: ClassVar[dict[str, type["Model"]]] = {}
    """The latest class of each name, by which a saved fit finds its prior again."""

    def __init_subclass__(cls) -> None:
        Model.subclasses[cls.__name__] = cls

    @abstractmethod
    def seating(self, num_utterances: int, num_slots: int) -> Seating:
        """Return the prior in the form that the compiled sweep and moves take."""

    @abstractmethod
    def predictive(
        self, counts: Real[np.ndarray, "row cluster"]
    ) -> Float[np.ndarray, "row cluster"]:
        """Return the weight of each cluster after each row. The last stands for all new ones."""

    @abstractmethod
    def draw_partition(
        self, rng: np.random.Generator, data: Dialogues
    ) -> Int[np.ndarray, " utterance"]:
        """Draw a partition of these dialogues from the prior, numbered in order of appearance."""

    def draw_latent(
        self,
        uniforms: Float[np.ndarray, " draw"],
        num_utterances: int,
        num_clusters: Int[np.ndarray, " draw"],
    ) -> dict[str, np.ndarray]:
        """Draw whatever else the prior has a posterior on, given partitions, to be traced."""
        return {}

    @classmethod
    @cache
    def seating_values(cls) -> tuple[str, ...]:
        """Name the numbers at which compiled code evaluates `seating`, as it resamples them.

        There are none if no hyperparameter of `seating` can have a prior.
        """
        names = [name for name, each in cls.declarations().items() if each.domain.kind is float]
        names = [name for name in names if name not in ("smoothing", "power")]
        return tuple(names) if any(f"{name}_prior" in cls.keywords() for name in names) else ()

    @property
    def form(self) -> Self | None:
        """The model without its `seating_values`, if any. Models of one form share their code."""
        blank = [*self.seating_values(), "smoothing", "power", "base"]
        blank += [name for name in self.keywords() if name.endswith("_prior")]
        return self.at(**dict.fromkeys(blank)) if self.seating_values() else None

    def with_views(self, num_views: int) -> Self:
        """Return this model with a smoothing for each view, as a sampler holds it."""
        return self.at(smoothing=np.full(num_views, self.smoothing, float))

    def traces(self) -> dict[str, float]:
        """Return the values of the inferred hyperparameters, by their names in a trace."""
        found: dict[str, float] = {}
        for name in self.inferred:
            values = np.ravel(getattr(self, name)).tolist()
            found.update(zip(trace_names(name, len(values)), values, strict=True))
        return found

    def at_traces(self, traces: Mapping[str, Value], num_views: int) -> Self:
        """Undo `traces`. A value that is missing stays as it is."""
        values = {
            name: np.array(traces[name], float)[()] for name in self.inferred if name in traces
        }
        shared = self.at(**values).with_views(num_views).smoothing
        names = trace_names("smoothing", num_views)
        by_view = [traces.get(name, value) for name, value in zip(names, shared, strict=True)]
        return self.at(**values | {"smoothing": np.hstack(by_view).astype(float)})


@dataclass(frozen=True, kw_only=True)
class ExactModel(Model):
    """A model with a joint distribution. Its target is ``p(z) p(x | z)^ζ``, where ζ is `power`."""

    smoothing_prior: GammaPrior | None = GammaPrior(1.0, 1.0)
    base: str = hyperparameter(
        "uniform",
        one_of("uniform", "frequency"),
        "whether a view's pseudo-counts are equal, or follow the words' frequencies",
    )
    power: float = hyperparameter(
        1.0, UP_TO_ONE, "the power of the likelihood; below 1 the posterior is tempered"
    )

    exact = True

    @abstractmethod
    def sample_log_weights(self, truncation: int) -> Float[Array, " cluster"]:
        """Declare the prior's first `truncation` weights in a NumPyro program."""


def trace_names(name: str, num_values: int) -> list[str]:
    """Name the traces of a hyperparameter, which has several if it has a value for each view."""
    return [name] if num_values == 1 else [f"{name}_{view}" for view in range(num_values)]
