"""The exact kernels against enumeration of every partition.

A correct kernel fails each comparison with probability about 1e-4, given that thinned draws are
close to independent. Each planted error must be rejected at that same level.
"""

from dataclasses import replace

import numpy as np
import oracles
import pytest

from dialact.inference.collapsed import CollapsedGibbs, conditionals, gibbs
from dialact.models import seating
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues

LEVEL = 1e-4
WORDS = Dialogues.from_lists([[[0, 0, 1], [2], [0, 1, 1, 0, 2], []], [[2, 2], [1]]], 3)
VIEWS = replace(
    Dialogues.from_lists([[[0, 0, 3], [2, 4], [0, 1, 4], [3]], [[2, 2, 4], [1, 3]]], 5),
    views=np.array([0, 0, 0, 1, 1], np.int32),
    contexts=np.array([0, 1, 1, 0, 0, 1], np.int32),
)
RUNS = Dialogues.from_lists([[[0, 0, 0], [0, 1], [0, 0, 0], [2, 2, 2], [1], [2, 2, 2]]], 3)
PINNED = replace(WORDS, pins=np.array([0, -1, -1, 1, -1, -1], np.int32))

VALUES = {"concentration": 1.3, "transition_concentration": 0.8, "smoothing": 0.4}
DPMM = MODELS["dpmm"].fixed(**VALUES)
HDP_HMM = MODELS["hdp-hmm"].fixed(**VALUES)
SPARSE = HDP_HMM.fixed(concentration=4.0, transition_concentration=0.5, smoothing=0.05)
STICKY = replace(HDP_HMM, stickiness=0.7)
ACTS = replace(MODELS["acts"].fixed(**VALUES), stickiness=0.3)


class OnlySplitMerge(CollapsedGibbs):
    def _reseat(self, rng, tables, prior):
        return tables


def p_value(kernel, num_draws=1500, thinning=3):
    rng = np.random.default_rng(0)
    state, draws = kernel.init(rng, 0), []
    for sweep in range(thinning * (num_draws + 10)):
        state, _ = kernel.step(rng, state, sweep)
        if sweep % thinning == 0:
            draws.append(kernel.labels(state))
    return oracles.goodness_of_fit(draws[10:], oracles.exact_posterior(kernel.model, kernel.data))


CASES = {
    "dpmm": (DPMM, WORDS),
    "hdp-hmm": (SPARSE, RUNS),
    "sticky": (STICKY, WORDS),
    "acts": (ACTS, VIEWS),
}


@pytest.mark.parametrize("case", CASES)
def test_the_sweep_draws_from_the_posterior(case):
    assert p_value(CollapsedGibbs(*CASES[case], split_merge=False)) > LEVEL


@pytest.mark.parametrize("case", ["dpmm", "sticky", "acts"])
def test_split_merge_alone_draws_from_the_posterior(case):
    assert p_value(OnlySplitMerge(*CASES[case]), thinning=5) > LEVEL


@pytest.mark.parametrize("model", [DPMM, HDP_HMM])
def test_pins_condition_the_posterior(model):
    assert p_value(CollapsedGibbs(model, PINNED), thinning=2) > LEVEL


@pytest.mark.parametrize("model", [DPMM, HDP_HMM])
def test_growing_and_shrinking_leave_the_posterior_alone(model, monkeypatch):
    monkeypatch.setattr(gibbs, "capacity_for", lambda clusters: 3 if clusters < 3 else 8)
    monkeypatch.setattr(gibbs, "_SPARE_SLOTS", 0)
    monkeypatch.setattr(gibbs, "_SMALL_CORPUS", 0)
    assert p_value(CollapsedGibbs(model, WORDS), thinning=2) > LEVEL


def test_the_oracle_catches_counts_that_are_not_raised_within_an_utterance(monkeypatch):
    monkeypatch.setattr(gibbs, "urn_count", gibbs.paper_count)
    assert p_value(CollapsedGibbs(DPMM, WORDS, split_merge=False), thinning=1) < LEVEL


def test_the_oracle_catches_a_missing_self_transition_correction(monkeypatch):
    def uncorrected(room, prior):
        near = room.neighbours._replace(same_row=0 * room.sizes)
        return seating.direct_assignment(room._replace(neighbours=near), prior)

    monkeypatch.setattr(gibbs, "seating_rule", lambda model: uncorrected)
    assert p_value(CollapsedGibbs(SPARSE, RUNS, split_merge=False)) < LEVEL


def test_the_oracle_catches_one_table_for_each_customer(monkeypatch):
    monkeypatch.setattr(conditionals, "sample_table_counts", lambda rng, counts, *_: counts)
    assert p_value(CollapsedGibbs(STICKY, WORDS, split_merge=False)) < LEVEL


@pytest.mark.parametrize("model", [DPMM, STICKY])
def test_the_oracle_catches_a_split_ratio_that_is_off_by_half(model):
    class TooEager(OnlySplitMerge):
        def _prior(self, hyper):
            return super()._prior(hyper._replace(concentration=1.5 * hyper.concentration))

    assert p_value(TooEager(model, WORDS)) < LEVEL
