"""The exact kernels against enumeration of every partition.

A correct kernel fails each comparison with probability about 1e-4, given that thinned draws are
close to independent. Each planted error must be rejected at that same level.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import jax.numpy as jnp
import numpy as np
import oracles
import pytest
from scipy import stats

from dialact.inference.collapsed import CollapsedGibbs, conditionals, gibbs, slots, step
from dialact.inference.collapsed.moves import proposal, split_merge
from dialact.inference.driver import run_chains
from dialact.inference.streams import draw_keys
from dialact.models.catalogue import MODELS, BetaPrior, GammaPrior
from dialact.models.data import Dialogues
from dialact.models.priors.hierarchical import Franchise, HierarchicalProcess
from dialact.models.priors.mixture import MixtureSeating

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
DPMM = MODELS["dpmm"].fixed(concentration=1.3, smoothing=0.4)
PITMAN_YOR = MODELS["pitman-yor"].fixed(concentration=0.3, discount=0.6, smoothing=0.4)
MFM = MODELS["mfm"].fixed(mean_components=4, weight_concentration=1.5, smoothing=0.4)
HDP_HMM = MODELS["hdp-hmm"].fixed(**VALUES)
SPARSE = HDP_HMM.fixed(concentration=4.0, transition_concentration=0.5, smoothing=0.05)
STICKY = replace(HDP_HMM, stickiness=0.7)
ACTS = replace(MODELS["acts"].fixed(**VALUES), stickiness=0.3)


OnlySplitMerge = partial(CollapsedGibbs, reseats=False)


def p_value(kernel, num_draws=1500, thinning=3, expected=None):
    rng = np.random.default_rng(0)
    state, draws = kernel.init(rng, 0), []
    while len(draws) < thinning * (num_draws + 10):
        state, _, partitions = kernel.steps(draw_keys(rng, 64), state, len(draws))
        draws += partitions
    expected = expected or oracles.exact_posterior(kernel.model, kernel.data)
    return oracles.goodness_of_fit(draws[::thinning][10:], expected)


CASES = {
    "dpmm": (DPMM, WORDS),
    "pitman-yor": (PITMAN_YOR, WORDS),
    "inferred discount": (PITMAN_YOR.fixed(discount_prior=BetaPrior(2, 2)), RUNS),
    "mfm": (MFM, WORDS),
    "hdp-hmm": (SPARSE, RUNS),
    "sticky": (STICKY, WORDS),
    "acts": (ACTS, VIEWS),
}


@pytest.mark.parametrize("case", CASES)
def test_the_sweep_draws_from_the_posterior(case):
    assert p_value(CollapsedGibbs(*CASES[case], split_merge=False)) > LEVEL


@pytest.mark.parametrize("case", ["dpmm", "pitman-yor", "mfm", "sticky", "acts"])
def test_split_merge_alone_draws_from_the_posterior(case):
    assert p_value(OnlySplitMerge(*CASES[case]), thinning=5) > LEVEL


@pytest.mark.parametrize("shares", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
def test_each_kind_of_proposal_alone_draws_from_the_posterior(shares, monkeypatch):
    monkeypatch.setattr(proposal, "SCAN_SHARES", shares)
    assert p_value(OnlySplitMerge(ACTS, VIEWS), num_draws=1000, thinning=5) > LEVEL


@pytest.mark.parametrize("model", [DPMM, HDP_HMM])
def test_pins_condition_the_posterior(model):
    assert p_value(CollapsedGibbs(model, PINNED), thinning=2) > LEVEL


@pytest.mark.parametrize("model", [DPMM, HDP_HMM])
def test_growing_and_shrinking_leave_the_posterior_alone(model, monkeypatch):
    monkeypatch.setattr(slots, "_CAPACITIES", (3, 8))
    monkeypatch.setattr(slots, "_SPARE_SLOTS", 0)
    monkeypatch.setattr(gibbs, "_SMALL_CORPUS", 0)
    assert p_value(CollapsedGibbs(model, WORDS), thinning=2) > LEVEL


def test_the_oracle_catches_counts_that_are_not_raised_within_an_utterance(plant):
    plant(step, "urn_count", step.paper_count)
    assert p_value(CollapsedGibbs(MFM, WORDS, split_merge=False), thinning=1) < LEVEL


def test_the_oracle_catches_a_missing_self_transition_correction(plant):
    def uncorrected(franchise, room, weights=Franchise.weights):
        near = room.neighbours._replace(same_row=0 * room.sizes)
        return weights(franchise, room._replace(neighbours=near))

    plant(Franchise, "weights", uncorrected)
    assert p_value(CollapsedGibbs(SPARSE, RUNS, split_merge=False)) < LEVEL


def test_the_oracle_catches_one_table_for_each_customer(plant):
    plant(conditionals, "sample_table_counts", lambda key, prior, counts, _: counts.sum(axis=0))
    assert p_value(CollapsedGibbs(STICKY, WORDS, split_merge=False)) < LEVEL


@pytest.mark.parametrize(("model", "seating"), [(MFM, MixtureSeating), (STICKY, Franchise)])
def test_the_oracle_catches_a_split_ratio_that_is_off_by_half(model, seating, plant):
    plant(seating, "split_ratio", lambda *given, ratio=seating.split_ratio: 1.5 * ratio(*given))
    assert p_value(OnlySplitMerge(model, WORDS)) < LEVEL


def test_the_oracle_catches_a_split_ratio_that_forgets_the_discount(plant):
    plant(MixtureSeating, "split_ratio", lambda seating, number, _: seating._opening(number))
    assert p_value(OnlySplitMerge(MFM, WORDS), thinning=1) < LEVEL


@pytest.mark.parametrize("case", ["dpmm", "acts"])
def test_redivision_alone_draws_from_the_posterior_of_its_number_of_clusters(case, monkeypatch):
    monkeypatch.setattr(proposal, "KIND_SHARES", (0, 0, 1))
    kernel = OnlySplitMerge(*CASES[case], initial_clusters=2)
    posterior = oracles.exact_posterior(*CASES[case])
    pairs = {z: p for z, p in posterior.items() if max(z) == 1}
    assert (
        p_value(kernel, thinning=2, expected={z: p / sum(pairs.values()) for z, p in pairs.items()})
        > LEVEL
    )


def test_the_oracle_catches_scans_whose_probability_is_left_out(plant, monkeypatch):
    def careless(*arguments, refine=split_merge.refine):
        partition, log_ratio = refine(*arguments)
        return partition, 0 * log_ratio

    plant(split_merge, "refine", careless)
    assert p_value_of_scans(monkeypatch, MFM) < LEVEL


def test_the_oracle_catches_shares_of_the_global_weight_that_are_not_paid_for(plant, monkeypatch):
    def free(*arguments, settle=split_merge.settle_shares):
        shares, gain = settle(*arguments)
        return shares, gain - jnp.log(6 * shares[0] * shares[1])

    plant(split_merge, "settle_shares", free)
    assert p_value_of_scans(monkeypatch, STICKY) < LEVEL


def p_value_of_scans(monkeypatch, model):
    monkeypatch.setattr(proposal, "SCAN_SHARES", (0, 1, 0))
    return p_value(OnlySplitMerge(model, WORDS), num_draws=1000, thinning=2)


def test_after_annealing_the_draws_follow_the_posterior_and_before_they_do_not():
    sharp = DPMM.fixed(smoothing=0.05)
    assert p_value(CollapsedGibbs(sharp, RUNS, annealing=20), num_draws=800, thinning=2) > LEVEL
    assert p_value(CollapsedGibbs(sharp, RUNS, annealing=10**6), num_draws=400, thinning=1) < LEVEL


def test_the_oracle_catches_a_discount_that_ignores_its_prior():
    wrong = CollapsedGibbs(PITMAN_YOR.fixed(discount_prior=BetaPrior(1, 6)), RUNS)
    assert (
        p_value(wrong, thinning=1, expected=oracles.exact_posterior(*CASES["inferred discount"]))
        < LEVEL
    )


def test_a_prior_that_a_subclass_gives_to_stickiness_is_integrated_over():
    @dataclass(frozen=True, kw_only=True)
    class Inferred(HierarchicalProcess):
        stickiness_prior: GammaPrior | None = None

    model, joint = Inferred(stickiness=0.01, stickiness_prior=(2, 0.5)).fixed(**VALUES), Counter()
    for value in stats.gamma(2, scale=2).ppf((np.arange(12) + 0.5) / 12):
        for z in oracles.all_partitions(6):
            joint[z] += np.exp(oracles.log_joint(model.at(stickiness=value), WORDS, z))
    expected = {z: mass / joint.total() for z, mass in joint.items()}
    assert p_value(CollapsedGibbs(model, WORDS), thinning=6, expected=expected) > LEVEL


def test_the_number_of_components_follows_its_enumerated_posterior():
    expected = 0
    for z, probability in oracles.exact_posterior(MFM, WORDS).items():
        joint = oracles.components_and_partition(MFM, np.bincount(z))
        expected += probability * joint / joint.sum()
    draws = run_chains(CollapsedGibbs(MFM, WORDS), num_chains=1, num_sweeps=3020, num_warmup=20)
    drawn = np.minimum(draws.sampled("num_components")[0, ::3], 10).astype(int)
    expected = len(drawn) * np.append(expected[:9], expected[9:].sum())
    assert stats.chisquare(np.bincount(drawn)[1:], expected).pvalue > LEVEL
