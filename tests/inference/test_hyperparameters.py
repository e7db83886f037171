"""Geweke tests: a step that starts from the joint distribution of the model must stay in it.

Each replicate draws hyperparameters, a partition and words from the prior, by stick-breaking, and
then runs the kernel. Replicates are independent, so a correct kernel fails each comparison with
probability 1e-4.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from dialact.inference.collapsed import CollapsedGibbs
from dialact.models.catalogue import MODELS, GammaPrior
from dialact.models.data import Dialogues

LEVEL = 1e-4
PRIORS = {
    "concentration": GammaPrior(2.0, 1.5),
    "transition_concentration": GammaPrior(2.0, 1.0),
    "smoothing": GammaPrior(2.0, 3.0),
}
FIELDS = {f"{name}_prior": prior for name, prior in PRIORS.items()}
DPMM = replace(MODELS["dpmm"], **{k: v for k, v in FIELDS.items() if "transition" not in k})
HDP_HMM = replace(MODELS["hdp-hmm"], stickiness=0.5, **FIELDS)


def from_the_prior(rng, model, sticks=60):
    values = {name: rng.gamma(shape, 1 / rate) for name, (shape, rate) in PRIORS.items()}
    breaks = rng.beta(1, values["concentration"], sticks)
    weights = breaks * np.cumprod([1, *(1 - breaks[:-1])])
    urns, labels = {}, []
    for i in range(12):
        row = labels[-1] if i % 6 else None
        sticky = HDP_HMM.stickiness * (np.arange(sticks) == row)
        urn = urns.setdefault(row, values["transition_concentration"] * weights + sticky)
        chances = urn if model.sequential else weights
        labels.append(rng.choice(sticks, p=chances / chances.sum()))
        urn[labels[-1]] += 1
    words = rng.dirichlet([values["smoothing"]] * 4, sticks)
    utterances = [rng.choice(4, 3, p=words[k]) for k in labels]
    used, labels = np.unique(labels, return_inverse=True)
    slots = np.zeros(49)
    slots[: len(used)], slots[-1] = weights[used], max(1 - weights[used].sum(), 1e-12)
    snapshot = values | {"smoothing": np.array([values["smoothing"]])}
    data = Dialogues.from_lists([utterances[:6], utterances[6:]], 4)
    return data, snapshot | {"labels": labels, "weights": slots}


@cache
def p_values(model, assumed, num_replicates=250, num_steps=10):
    rng, ends, changes = np.random.default_rng(0), [], []
    for _ in range(num_replicates):
        data, snapshot = from_the_prior(rng, model)
        kernel = CollapsedGibbs(assumed, data)
        state = kernel.restore(snapshot)
        for sweep in range(num_steps):
            state, statistics = kernel.step(rng, state, sweep)
        ends.append(statistics)
        changes.append(len(set(kernel.labels(state))) - len(set(snapshot["labels"])))
    found = {
        name: stats.kstest(
            [end[name] for end in ends], stats.gamma(shape, scale=1 / rate).cdf
        ).pvalue
        for name, (shape, rate) in PRIORS.items()
        if name in ends[0]
    }
    return found | {"num_clusters": stats.ttest_1samp(changes, 0).pvalue}


@pytest.mark.parametrize(("model", "num_checked"), [(DPMM, 3), (HDP_HMM, 4)])
def test_a_step_keeps_the_joint_distribution(model, num_checked):
    found = p_values(model, model)
    assert len(found) == num_checked
    assert min(found.values()) > LEVEL


def test_the_test_catches_a_shape_that_is_off_by_one():
    """That is what a lost Jacobian, or a table too many, would do."""
    wrong = {field: GammaPrior(shape + 1, rate) for field, (shape, rate) in FIELDS.items()}
    found = p_values(HDP_HMM, replace(HDP_HMM, **wrong), num_replicates=500, num_steps=14)
    assert max(found[name] for name in PRIORS) < LEVEL
