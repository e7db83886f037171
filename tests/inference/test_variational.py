from dataclasses import replace

import numpy as np
import oracles
import pytest
import truncated_oracle
from sklearn.metrics import adjusted_rand_score
from truncated_oracle import VIEWS, WORDS

from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.ascent import Ascent
from dialact.inference.truncated.level import truncation_binds
from dialact.inference.truncated.start import Start, start_of, starting_factors
from dialact.inference.truncated.target import TruncatedModel
from dialact.inference.truncated.variational import fit_variational
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.simulate import separated

VALUES = {"concentration": 1.3, "transition_concentration": 2.0, "smoothing": 0.4}
FIXED = {
    "dpmm": (MODELS["dpmm"].fixed(concentration=1.3, smoothing=0.4), WORDS),
    "hdp-hmm": (MODELS["hdp-hmm"].fixed(**VALUES), WORDS),
    "acts": (MODELS["acts"].fixed(**VALUES, stickiness=0.7, power=0.5), VIEWS),
}


def best_bound(model, data, truncation=3):
    return fit_variational(model, data, truncation, executor=1).bounds[-1]


@pytest.mark.parametrize("case", FIXED)
def test_the_bound_is_just_under_the_exact_evidence(case):
    evidence = np.log(truncated_oracle.posterior(*FIXED[case], 3)[0])
    assert evidence - 4 < best_bound(*FIXED[case]) < evidence


@pytest.mark.parametrize("case", ["dpmm", "hdp-hmm"])
def test_with_room_the_bound_is_under_the_untruncated_evidence(case):
    assert best_bound(*FIXED[case], 8) < oracles.log_evidence(*FIXED[case])


def test_the_bound_is_exact_where_the_assignments_are_certain():
    """Given z the mixture's posterior factorises, so every term of the bound is checked."""
    model = FIXED["dpmm"][0]
    data = replace(WORDS, pins=np.array([0, 1, 0, 1, 0], np.int32))
    evidence, posterior, _ = truncated_oracle.posterior(model, data, 3)
    target = TruncatedModel(model, data, 3)
    q = mean_field.iterate(target, start_of(np.random.default_rng(0), target, 0, 1))
    assert q.bound == pytest.approx(np.log(evidence * posterior[0, 1, 0, 1, 0]), abs=0.03)


@pytest.mark.parametrize("case", FIXED)
def test_the_evidence_catches_a_bound_without_the_cost_of_the_sticks(case, monkeypatch):
    evidence = np.log(truncated_oracle.posterior(*FIXED[case], 3)[0])
    monkeypatch.setattr(sticks, "log_evidence", lambda draws, concentration: 0.0)
    assert best_bound(*FIXED[case]) > evidence


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm", "acts"])
@pytest.mark.parametrize("seed", range(4))
def test_the_bound_never_falls(name, seed):
    rng = np.random.default_rng(seed)
    model = MODELS[name] if name == "dpmm" else MODELS[name].fixed(stickiness=seed % 2)
    model = model.fixed(smoothing=0.01, concentration=0.1) if seed == 3 else model
    data = separated(rng, 12, sequential=True, overlap=0.7, utterance_length=4).data
    target = TruncatedModel(model, data, 64)
    ascent = Ascent(target, start_of(rng, target, seed, 1), 60)
    ascent.settle(-np.inf, 20)
    ascent.search(rng)
    # The passes are in float32.
    assert np.diff(ascent.bounds).min() > 1e-6 * ascent.bounds[-1]
    assert ascent.bounds[-1] > ascent.bounds[0] + 10


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
@pytest.mark.parametrize("truth", [5, 15])
def test_separated_clusters_are_recovered(name, truth):
    model = MODELS[name]
    data, labels, _ = separated(np.random.default_rng(1), truth, sequential=model.sequential)
    fit = fit_variational(model, data, executor=1)
    assert np.all(fit.draws.trace["num_clusters_99"] == truth)
    assert adjusted_rand_score(labels, fit.draws.partitions[0, 0]) >= 0.95
    assert fit.converged
    assert fit.bounds[-1] == fit.restart_bounds.max()
    assert not truncation_binds(fit.draws, fit.truncation)


def test_the_best_bound_does_not_fall_as_the_level_rises():
    data = separated(np.random.default_rng(0), 12, overlap=0.3).data
    bounds = [best_bound(MODELS["dpmm"], data, level) for level in (4, 8, 48, 64)]
    assert np.diff(bounds).min() > -1
    assert bounds[0] < bounds[1] - 100 < bounds[2] - 200


def test_a_start_is_merged_to_fit_the_sticks_and_keeps_its_pins_apart():
    data, labels, _ = separated(np.random.default_rng(0), 3)
    halves = labels + 3 * (np.arange(len(labels)) % 2)
    pins = np.full_like(data.pins, -1)
    pins[[np.flatnonzero(halves == half)[0] for half in (0, 3)]] = 0, 1
    target = TruncatedModel(MODELS["dpmm"], replace(data, pins=pins), 4)
    q = starting_factors(target, Start(target.data, halves, {}))
    owners = q.counts.words.reshape(3, 10, 4).sum(axis=1).argmax(axis=0)
    assert sorted(owners) == [0, 0, 1, 2]
    assert sorted(q.pin_states) == np.flatnonzero(owners == 0).tolist()


def test_too_few_sticks_bind():
    fit = fit_variational(MODELS["dpmm"], separated(np.random.default_rng(0), 40).data, 34)
    assert fit.last_stick > 0.01
    assert truncation_binds(fit.draws, 34)


def test_pins_survive_merges_and_splits():
    data, labels, _ = separated(np.random.default_rng(0), 5, sequential=True)
    pins = np.full_like(data.pins, -1)
    pins[np.flatnonzero(labels == 2)[:4]] = [0, 0, 1, 1]
    draws = fit_variational(MODELS["hdp-hmm"], replace(data, pins=pins)).draws
    assert {oracles.canonical(z[pins >= 0]) for z in draws.partitions[0]} == {(0, 0, 1, 1)}


def test_a_pin_ends_up_with_the_utterances_like_it():
    # This start succeeded for 20 of 20 seeds, and for 15 when a split ignored where pins lean.
    found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data, labels, _ = separated(rng, 4, sequential=True, num_dialogues=10)
        pins = np.full_like(data.pins, -1)
        pins[[np.flatnonzero(labels == cluster)[0] for cluster in (3, 1)]] = 0, 1
        target = TruncatedModel(MODELS["hdp-hmm"], replace(data, pins=pins), 8)
        ascent = Ascent(target, start_of(rng, target, 0, 0), 100)
        ascent.search(rng)
        words = ascent.q.counts.words[:, ascent.q.pin_states]
        found += (words.argmax(axis=0) // 10).tolist() == [3, 1]
    assert found >= 19


def test_threads_do_not_change_the_result():
    data = separated(np.random.default_rng(0), 5).data
    one, two = (fit_variational(MODELS["dpmm"], data, executor=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.draws.partitions, two.draws.partitions)


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
@pytest.mark.parametrize("dialogues", [[[[0]]], [[[], []], [[]]], [[[0] * 5000, [1] * 5000, [2]]]])
def test_odd_corpora_give_a_finite_bound(name, dialogues):
    assert np.isfinite(best_bound(MODELS[name], Dialogues.from_lists(dialogues, 3)))


def test_a_run_cut_short_says_so():
    data = separated(np.random.default_rng(0), 5).data
    assert not fit_variational(MODELS["dpmm"], data, num_restarts=1, max_iterations=2).converged
    with pytest.raises(InputError, match="at least one"):
        fit_variational(MODELS["dpmm"], data, max_iterations=0)
