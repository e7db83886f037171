"""Posterior predictive checks: what in the dialogues the fitted model fails to reproduce."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from dialact.evaluation.checks import discrepancies
from dialact.evaluation.checks.pointwise import hyperparameters_at
from dialact.inference.draws import Draws
from dialact.inference.hmm.parameters import word_probabilities
from dialact.inference.predict import posterior_counts
from dialact.models import simulate
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Check(NamedTuple):
    """A statistic of the corpus, and of each replicate of it that the fitted model generated.

    `observed` varies only if the statistic depends on the clusters.
    """

    name: str
    meaning: str
    observed: Float[np.ndarray, " replicate"]
    replicated: Float[np.ndarray, " replicate"]

    @property
    def p_value(self) -> float:
        """The share of replicates above the corpus, ties counting half. Near 0 or 1 is a misfit."""
        return float(np.mean(1 + np.sign(self.replicated - self.observed)) / 2)


def predictive_checks(
    model: Model, data: Dialogues, draws: Draws, *, num_replicates: int = 100, seed: int = 0
) -> tuple[Check, ...]:
    """Compare the corpus with replicates from the posterior, spread over all chains.

    Each replicate draws parameters given one kept partition. The checks of words then draw new
    words for the same clusters and lengths, and the checks of sequence draw new clusters.
    """
    if num_replicates < 1:
        raise InputError(f"num_replicates must be at least 1, not {num_replicates}.")
    rng = np.random.default_rng(seed)
    of_words, of_sequence = discrepancies.OF_WORDS, discrepancies.OF_SEQUENCE
    observed_words = _measure(of_words, data)
    num_chains, num_kept, _ = draws.partitions.shape
    observed, replicated = [], []
    for pick in np.arange(num_replicates) * num_chains * num_kept // num_replicates:
        chain, kept = divmod(pick, num_kept)
        labels = draws.partitions[chain, kept].astype(np.int32)
        words, rows = posterior_counts(model, data, labels, hyperparameters_at(draws, chain, kept))
        new_words = word_probabilities(data.views, _gammas(rng, words))
        new_data = simulate.emit(rng, data, labels, new_words)
        new_labels = simulate.walk(rng, data, _gammas(rng, rows))
        observed.append(observed_words + _measure(of_sequence, data, labels))
        replicated.append(_measure(of_words, new_data) + _measure(of_sequence, data, new_labels))
    columns = zip(np.transpose(observed), np.transpose(replicated), strict=True)
    return tuple(
        Check(each.name, each.meaning, *values)
        for each, values in zip(of_words + of_sequence, columns, strict=True)
    )


def _gammas(
    rng: np.random.Generator, shapes: Float[np.ndarray, "*shape"]
) -> Float[np.ndarray, "*shape"]:
    """Draw unnormalised Dirichlet vectors, none of them all zero."""
    return np.asarray(rng.standard_gamma(shapes) + np.finfo(float).tiny)


def _measure(
    statistics: Sequence[discrepancies.Discrepancy],
    *arguments: Dialogues | Int[np.ndarray, " utterance"],
) -> list[float]:
    return [each.measure(*arguments) for each in statistics]


def check_table(checks: Sequence[Check]) -> "pd.DataFrame":
    """Return a row for each check: the corpus, the middle 95% of replicates, and the p-value."""
    import pandas as pd

    columns = ["observed", "replicated_low", "replicated_high", "p_value", "meaning"]
    rows = [
        (c.observed.mean(), *np.quantile(c.replicated, [0.025, 0.975]), c.p_value, c.meaning)
        for c in checks
    ]
    return pd.DataFrame(rows, pd.Index([check.name for check in checks], name="check"), columns)
