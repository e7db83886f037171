"""The experiment of Higashinaka et al. (2011), section 3, on encoded corpora."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import stats

from dialact.evaluation.metrics import MISSING, scores
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.kmeans import KMeans
from dialact.models.catalogue import MODELS
from dialact.models.counts import relabel_by_size
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

METHODS = {"kmeans": "K-means", "crp": "CRP", "ihmm": "iHMM"}
FEATURE_SETS = {"pos": "POS", "cw-pos": "CW-POS", "bow": "BOW"}
SIGNIFICANCE = 0.01


class Sample(NamedTuple):
    """Encoded dialogues, and each utterance's reference act or `MISSING`."""

    data: Dialogues
    reference: Int[np.ndarray, " utterance"]

    @property
    def num_acts(self) -> int:
        """The number of acts present, which is the true K. Without labels it is 0."""
        return len(np.unique(self.reference[self.reference != MISSING]))


class Trial(NamedTuple):
    """One run of one method. `sample` is the key of its data, and trials count from 0."""

    sample: str
    method: str
    number: int
    num_sweeps: int
    seed: int


def take_sample(whole: Sample, chosen: Bool[np.ndarray, " dialogue"]) -> Sample:
    """Keep the chosen dialogues, and of the vocabulary only the words that they use."""
    data = whole.data.select(chosen)
    words, tokens = np.unique(data.tokens, return_inverse=True)
    if not len(words):
        raise InputError("The sampled dialogues have no word above the cut-off. Lower --min-count.")
    data = replace(data, tokens=tokens.astype(np.int32), views=data.views[words])
    return Sample(data, whole.reference[chosen[whole.data.dialogue_ids]])


def run_trial(samples: Mapping[str, Sample], trial: Trial) -> dict[str, Any]:
    """Cluster a sample once, and score its last partition. Trial 0 also returns the partition.

    The labels reach the clustering only as the true K of K-means, as in the paper.
    """
    sample = samples[trial.sample]
    entropy = np.random.SeedSequence([trial.seed, trial.number, list(METHODS).index(trial.method)])
    rng = np.random.default_rng(entropy)
    if trial.method == "kmeans":
        labels = KMeans(sample.num_acts, sample.data).init(rng, 0)
    else:
        # The paper counts its sweeps after the first seating, which is the kernel's sweep 0.
        rule = CollapsedGibbs(MODELS[trial.method], sample.data)
        labels = rule.labels(rule.run(rng, rule.init(rng, 0), trial.num_sweeps + 1))
    labels = relabel_by_size(labels)
    result: dict[str, Any] = {"num_clusters": int(labels.max()) + 1}
    if sample.num_acts:
        result |= scores(labels, sample.reference)
    return result | {"labels": labels.tolist()} if trial.number == 0 else result


def t_test(first: Float[np.ndarray, " trial"], second: Float[np.ndarray, " trial"]) -> float:
    """Return the two-sided p-value of Student's unpaired t-test, or 1 with too few trials."""
    if min(len(first), len(second)) < 2:
        return 1.0
    if np.ptp(first) == np.ptp(second) == 0:
        return float(first[0] == second[0])
    # From moments, because `ttest_ind` warns when one side's trials all agree.
    moments = [(side.mean(), side.std(ddof=1), len(side)) for side in (first, second)]
    return float(stats.ttest_ind_from_stats(*moments[0], *moments[1]).pvalue)


def beats(first: Float[np.ndarray, " trial"], second: Float[np.ndarray, " trial"]) -> bool:
    """Return whether the first trials score higher than the second, at p < 0.01."""
    return bool(first.mean() > second.mean() and t_test(first, second) < SIGNIFICANCE)
