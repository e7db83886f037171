"""Whether a run's answer on the number of clusters can be trusted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dialact.evaluation.convergence.agreement import ActAgreement, Agreement, partition_agreement
from dialact.evaluation.convergence.diagnostics import MIN_DRAWS, Quantity, assess_all
from dialact.evaluation.convergence.pooling import ApproximateInterval, approximate_interval
from dialact.inference.catalogue import METHODS
from dialact.inference.draws import Draws
from dialact.inference.truncated.level import truncation_binds
from dialact.models.catalogue import Model

Status = Literal[
    "given",
    "truncated",
    "runaway",
    "variational",
    "too_short",
    "single_chain",
    "approximate",
    "stuck",
    "disagree",
    "modes",
    "constant",
    "imprecise",
    "converged",
]
Target = Literal["posterior", "tempered", "rule", "approximation"]
Trust = Literal["good", "caution", "poor"]

MAX_RHAT = 1.05
"""The limit for the number of clusters."""

MAX_OTHER_RHAT = 1.1
"""The limit for the other quantities: of a dozen, one would often pass 1.05 by chance."""

MIN_ESS = 100
"""With fewer effective draws, the ends of a 95% interval are rough."""

REPRODUCIBLE, OUTLINE = 0.75, 0.5
"""The kappas above which chains give the same grouping, or the same in outline."""

CLOSE, FAR = (0.15, 1.5), (0.5, 3.0)
"""How far a chain's mean may lie from that of all: this share of it, or this many clusters."""

_AGREED = ("constant", "imprecise", "converged")


@dataclass(frozen=True)
class Verdict:
    """The evidence on the number of clusters, and what follows from it.

    Attributes
    ----------
    status
        The first of `Status` that applies.
    target
        What the draws come from: an exact ``posterior``, a ``tempered`` one, a ``rule`` that has
        none, or an ``approximation``.
    median, span, chain_medians
        The number of clusters after the warm-up: over all draws, the least and the most, and for
        each chain.
    interval
        Its central 95% posterior interval. None unless the chains agree and there is a posterior.
    approximate
        A pooled interval, where long chains keep to their modes but more effort changes little.
    chain_means, lagging
        Each chain's mean number of clusters, and the chains that are far behind in log joint.
    components
        The median and central 95% of the number of components, where the prior has one.
    quantities
        R-hat and ESS of everything that was traced.
    agreement
        How alike the drawn partitions are, within and across chains.
    acts
        Where the clusters are states that were merged into acts, how alike those are.
    """

    status: Status
    target: Target
    num_chains: int
    num_draws: int
    median: int
    span: tuple[int, int]
    chain_medians: tuple[int, ...]
    interval: tuple[int, int] | None
    approximate: ApproximateInterval | None
    chain_means: tuple[float, ...]
    lagging: tuple[int, ...]
    components: tuple[int, int, int] | None
    quantities: dict[str, Quantity]
    agreement: Agreement
    acts: ActAgreement | None
    truncation: int | None
    interrupted: bool

    @property
    def unit(self) -> str:
        """What the traces count."""
        return "states" if self.acts else "clusters"

    @property
    def rhat(self) -> float | None:
        """R-hat of the number of clusters."""
        return self.quantities["num_clusters"].rhat

    @property
    def ess(self) -> float | None:
        """The bulk effective sample size of the number of clusters."""
        return self.quantities["num_clusters"].ess_bulk

    @property
    def disputed(self) -> list[str]:
        """The quantities on which the chains disagree."""
        return _disputed(self.quantities)

    @property
    def spread(self) -> Literal["close", "apart", "far"]:
        """How near the chains' mean numbers of clusters are to each other."""
        mean = float(np.mean(self.chain_means))
        furthest = max(abs(own - mean) for own in self.chain_means)
        close, far = (max(share * mean, clusters) for share, clusters in (CLOSE, FAR))
        return "close" if furthest <= close else "apart" if furthest <= far else "far"

    @property
    def drifting(self) -> bool:
        """Whether the chains are still on the move, so that more sweeps would change them."""
        return any((self.quantities[n].drift or 0) > 1 for n in ("num_clusters", "log_joint"))

    @property
    def grouping(self) -> Literal["reproducible", "outline", "diffuse", "unstable"] | None:
        """How far different chains give the same clusters or acts. None for a single chain.

        It is ``diffuse`` where they match poorly, but hardly worse than draws of one chain do.
        """
        compared = self.acts or self.agreement
        if (matched := compared.matched_across) is None or compared.kappa is None:
            return None
        if compared.kappa >= REPRODUCIBLE:
            return "reproducible"
        if compared.kappa >= OUTLINE:
            return "outline"
        within = self.agreement.matched_within
        alike = within and matched > 0.9 * within and self.spread != "far"
        return "diffuse" if alike and not self.acts else "unstable"

    @property
    def trust(self) -> Trust:
        """The verdict in one word."""
        if self.status in ("truncated", "runaway", "too_short"):
            return "poor"
        scattered = self.spread == "far" and self.grouping != "reproducible"
        if (self.grouping == "unstable" or scattered) and self.status not in _AGREED:
            return "poor"
        settled = self.status in ("constant", "converged") and self.interval is not None
        return "good" if settled and self.grouping == "reproducible" else "caution"


def judge(
    draws: Draws,
    model: Model | None,
    *,
    method: str = "gibbs",
    truncation: int | None = None,
    interrupted: bool = False,
    acts: ActAgreement | None = None,
) -> Verdict:
    """Judge a run.

    Parameters
    ----------
    draws
        The run.
    model
        The model that it sampled, or None for k-means and the sampler of Crook et al.
    method
        ``gibbs``, ``blocked``, ``vi``, ``svi``, ``crook`` or ``kmeans``.
    truncation
        The most clusters that the method could use, if it has a limit.
    interrupted
        Whether the run was stopped before its last sweep.
    acts
        From `act_agreement`, if states were merged into fewer acts.
    """
    counts = draws.sampled("num_clusters").astype(int)
    quantities = assess_all(draws, markov=METHODS[method].markov)
    median, low, high = _centre(counts)

    status: Status
    if method == "kmeans":
        status = "given"
    elif truncation is not None and truncation_binds(draws, truncation):
        status = "truncated"
    elif model is not None and model.sequential and not model.exact and _ran_away(draws):
        status = "runaway"
    elif METHODS[method].optimise:
        status = "variational"
    elif draws.anneals_during(np.s_[draws.num_warmup :]):
        status = "too_short"
    else:
        status = _convergence(quantities, *counts.shape)

    target = _target(model, method)
    has_posterior, approximate = target in ("posterior", "tempered"), None
    if has_posterior and status in ("stuck", "disagree", "modes"):
        approximate = approximate_interval(draws)
        status = "approximate" if approximate else status
    has_components = "num_components" in draws.trace
    return Verdict(
        status=status,
        target=target,
        num_chains=counts.shape[0],
        num_draws=counts.shape[1],
        median=median,
        span=(int(counts.min()), int(counts.max())),
        chain_medians=tuple(np.quantile(counts, 0.5, axis=1, method="inverted_cdf").tolist()),
        interval=(low, high) if has_posterior and status in _AGREED else None,
        approximate=approximate,
        chain_means=tuple(counts.mean(axis=1).round(2).tolist()),
        lagging=draws.lagging,
        components=_centre(draws.sampled("num_components")) if has_components else None,
        quantities=quantities,
        agreement=partition_agreement(draws),
        acts=acts,
        truncation=truncation,
        interrupted=interrupted,
    )


def _centre(counts: np.ndarray) -> tuple[int, int, int]:
    """Return the median, and the ends of the central 95%."""
    median, low, high = np.quantile(counts, [0.5, 0.025, 0.975], method="inverted_cdf")
    return int(median), int(low), int(high)


def _target(model: Model | None, method: str) -> Target:
    if METHODS[method].optimise:
        return "approximation"
    if model is None or not model.exact:
        return "rule"
    return "tempered" if model.power < 1 else "posterior"


def _convergence(quantities: dict[str, Quantity], num_chains: int, num_draws: int) -> Status:
    count = quantities["num_clusters"]
    if num_draws < MIN_DRAWS:
        return "too_short"
    if num_chains == 1:
        return "single_chain"
    if count.stuck:
        return "stuck"
    if count.disagrees(MAX_RHAT):
        return "disagree"
    if _disputed(quantities):
        return "modes"
    if count.constant:
        return "constant"
    return "converged" if (count.ess_bulk or 0) >= MIN_ESS else "imprecise"


def _disputed(quantities: dict[str, Quantity]) -> list[str]:
    return [
        name
        for name, quantity in quantities.items()
        if quantity.disagrees(MAX_RHAT if name == "num_clusters" else MAX_OTHER_RHAT)
    ]


def _ran_away(draws: Draws) -> bool:
    """Return whether there are many clusters, of which most hold one or two utterances."""
    sizes = np.bincount(draws.partitions[0, -1])
    return bool((sizes <= 2).sum() > max(50, len(sizes) / 2))
