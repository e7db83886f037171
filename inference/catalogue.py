"""The methods of inference, in one table. Each imports its algorithm only when it is run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from dialact.inference.annealing import annealing_sweeps
from dialact.inference.draws import Draws
from dialact.inference.kernel import Kernel
from dialact.inference.running.executors import ExecutorLike
from dialact.models.catalogue import Centroids
from dialact.models.data import Dialogues
from dialact.models.dishes import CrookModel
from dialact.models.hyperparameters import Declared
from dialact.models.model import Model


class Job(NamedTuple):
    """What a method is given. For an optimiser, chains are restarts and sweeps are iterations."""

    model: Any
    data: Dialogues
    chains: int
    sweeps: int
    seed: int = 0
    truncation: int = 0
    initial_clusters: int | None = None
    executor: ExecutorLike = None
    progress: bool = False


@dataclass(frozen=True)
class Method:
    """A way to fit. It has a `kernel` for the chain driver, or else it has `optimise`.

    Attributes
    ----------
    fits
        Whether it suits a model.
    sweeps
        The default length of a chain, given the model and the number of utterances.
    annealing
        How many sweeps of a job its kernel anneals for.
    truncated
        Whether it works with a fixed number of sticks.
    markov
        Whether its draws form Markov chains, to which R-hat and ESS apply.
    optimise
        Returns draws from the approximation, and what else there is to report.
    """

    title: str
    fits: Callable[[Declared], bool]
    sweeps: Callable[[Any, int], int]
    chains: int = 4
    annealing: Callable[[Job], int] = lambda job: 0
    truncated: bool = False
    markov: bool = True
    kernel: Callable[[Job], Kernel[Any]] | None = None
    optimise: Callable[[Job], tuple[Draws, dict[str, Any]]] | None = None


def _collapsed(job: Job) -> Kernel[Any]:
    from dialact.inference.collapsed import CollapsedGibbs

    start, annealing = job.initial_clusters, _collapsed_annealing(job)
    return CollapsedGibbs(job.model, job.data, initial_clusters=start, annealing=annealing)


def _collapsed_sweeps(model: Model, num_utterances: int) -> int:
    """Give most to corpora of a few thousand utterances.

    Smaller ones mix sooner, and larger ones would keep the user waiting. A tempered model gets
    half as many, since its states are merged afterwards.
    """
    if not model.exact:
        return 100
    most = 1500 if model.power < 1 else 3000
    return max(300, 100 * round(most / 100 * min(num_utterances / 3000, 3000 / num_utterances)))


def _collapsed_annealing(job: Job) -> int:
    default = _collapsed_sweeps(job.model, job.data.num_utterances)
    return annealing_sweeps(job.sweeps, default) if job.model.exact else 0


def _start_sweeps(job: Job, share: float) -> int:
    """Return how long a truncated method's start is: a share of collapsed Gibbs's default."""
    return round(share * _collapsed_sweeps(job.model, job.data.num_utterances))


def _blocked(job: Job) -> Kernel[Any]:
    from dialact.inference.truncated.blocked import BlockedGibbs

    return BlockedGibbs(job.model, job.data, job.truncation, _start_sweeps(job, 0.4))


def _coordinate_ascent(job: Job) -> tuple[Draws, dict[str, Any]]:
    from dialact.inference.truncated.variational import fit_variational

    fitted = fit_variational(
        job.model,
        job.data,
        job.truncation,
        seed=job.seed,
        num_restarts=job.chains,
        max_iterations=job.sweeps,
        starts=_start_sweeps(job, 0.15),
        executor=job.executor,
        progress=job.progress,
    )
    reported = ("bounds", "converged", "restart_bounds", "restart_clusters")
    return fitted.draws, {name: getattr(fitted, name) for name in reported}


def _stochastic(job: Job) -> tuple[Draws, dict[str, Any]]:
    from dialact.inference.truncated.svi import fit_svi

    fitted = fit_svi(
        job.model,
        job.data,
        job.truncation,
        seed=job.seed,
        num_steps=job.sweeps,
        start_sweeps=_start_sweeps(job, 0.15),
        progress=job.progress,
    )
    return fitted.draws, {"losses": fitted.losses}


def _crook(job: Job) -> Kernel[Any]:
    from dialact.inference.crook.sampler import CrookSampler

    return CrookSampler(job.model, job.data)


def _kmeans(job: Job) -> Kernel[Any]:
    from dialact.inference.kmeans import KMeans

    return KMeans(job.model.num_clusters, job.data)


def _has_sticks(model: Declared) -> bool:
    return isinstance(model, Model) and model.has_sticks


METHODS = {
    "gibbs": Method(
        "collapsed Gibbs",
        fits=lambda model: isinstance(model, Model),
        sweeps=_collapsed_sweeps,
        annealing=_collapsed_annealing,
        kernel=_collapsed,
    ),
    "blocked": Method(
        "blocked Gibbs", _has_sticks, sweeps=lambda *_: 300, truncated=True, kernel=_blocked
    ),
    "vi": Method(
        "variational inference",
        _has_sticks,
        sweeps=lambda *_: 500,
        truncated=True,
        markov=False,
        optimise=_coordinate_ascent,
    ),
    "svi": Method(
        "stochastic variational inference",
        _has_sticks,
        sweeps=lambda *_: 500,
        chains=1,
        truncated=True,
        markov=False,
        optimise=_stochastic,
    ),
    "crook": Method(
        "the sampler of Crook et al.",
        fits=lambda model: isinstance(model, CrookModel),
        sweeps=lambda *_: 100,
        kernel=_crook,
    ),
    "kmeans": Method(
        "K-means",
        fits=lambda model: isinstance(model, Centroids),
        sweeps=lambda *_: 1,
        markov=False,
        kernel=_kmeans,
    ),
}
"""The last two go with the models of the same names, and are not chosen apart from them."""
