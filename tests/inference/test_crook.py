import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import oracles
import pytest
from scipy import stats

from dialact.evaluation.metrics import scores
from dialact.inference.crook import sampler
from dialact.inference.crook.moves import move_customers
from dialact.inference.crook.sampler import CrookSampler
from dialact.inference.driver import run_chains
from dialact.models.data import Dialogues
from dialact.models.dishes import CrookModel
from dialact.models.errors import InputError
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.simulate import separated

TINY = Dialogues.from_lists([[[0, 0, 1], [0], [2, 2]], [[1, 2, 2], []]], 3)
MODEL = CrookModel(concentration=1.5, smoothing=0.5, learning_rate=0.8, moves_per_update=2)
LABELS = np.array([0, 0, 0, 1, 1], np.int32)
DISHES = np.array([[0.7, 0.2, 0.1], [0.2, 0.3, 0.5]])
NUM_MOVES, NUM_RUNS = 5, 1500
# Each comparison with the reference makes two tests, so it fails falsely 1 time in 5,000.
LEVEL = 1e-4


def reference_update(model, counts, labels, dishes):
    for table in set(labels):
        members = [row for row, label in zip(counts, labels, strict=True) if label == table]
        histograms = sum(row / max(row.sum(), 1) for row in members)
        dishes[table] = dishes[table] + model.learning_rate / len(members) * histograms
        if model.renormalise:
            dishes[table] /= dishes[table].sum()


def reference_run(rng, model, counts):
    """Section 3.3 read plainly, with a whole new dish drawn at every move."""
    labels, dishes, returns = list(LABELS), list(DISHES), 0
    for move in range(1, NUM_MOVES + 1):
        customer = rng.integers(len(labels))
        old, labels[customer] = labels[customer], None
        dishes.append(rng.dirichlet(np.full(counts.shape[1], model.smoothing)))
        prior = [*(labels.count(table) for table in range(len(dishes) - 1)), model.concentration]
        weights = prior * np.prod(np.array(dishes) ** counts[customer], axis=1)
        labels[customer] = rng.choice(len(dishes), p=weights / weights.sum())
        returns = returns + 1 if labels[customer] == old else 0
        if move % model.moves_per_update == 0:
            reference_update(model, counts, labels, dishes)
        if returns == model.num_returns:
            break
    return labels, np.array(dishes), move


def start(sampler):
    snapshot = {"labels": LABELS, "log_dishes": np.log(DISHES.T), "progress": np.zeros(2, int)}
    return sampler.restore(snapshot)


def sampler_run(rng, sampler):
    state = sampler.advance(rng, start(sampler), NUM_MOVES)
    return sampler.labels(state), np.exp(sampler.snapshot(state)["log_dishes"].T), state.num_moves


def outcome(labels, dishes, num_moves):
    # Rounding keeps a dish that never changed equal in single and double precision.
    fit = round(float(dishes[labels[0], 0] + dishes[labels[2], 2]), 4)
    return (oracles.canonical(labels), num_moves), fit


@pytest.fixture(scope="module")
def expected():
    rng, counts = np.random.default_rng(0), TINY.counts().toarray()
    model = replace(MODEL, num_returns=3)
    return [outcome(*reference_run(rng, model, counts)) for _ in range(4 * NUM_RUNS)]


def agreement(expected, **changes):
    """The smaller p-value: of the partitions with their stopping times, and of the dishes."""
    rng, sampler = np.random.default_rng(1), CrookSampler(replace(MODEL, **changes), TINY)
    found = [outcome(*sampler_run(rng, sampler)) for _ in range(NUM_RUNS)]
    pooled = Counter(partition for partition, _ in expected + found)
    sides = [Counter(z if pooled[z] >= 50 else "rare" for z, _ in s) for s in (expected, found)]
    table = [[side[z] for z in sides[0] | sides[1]] for side in sides]
    dishes = stats.ks_2samp([fit for _, fit in expected], [fit for _, fit in found], method="asymp")
    return min(stats.chi2_contingency(table).pvalue, dishes.pvalue)


def test_sampler_matches_a_plain_reading_of_the_paper(expected):
    assert agreement(expected, num_returns=3) > LEVEL


def test_reference_catches_new_dishes_that_ignore_their_customer(expected, monkeypatch):
    monkeypatch.setattr(
        sampler,
        "log_dirichlet_variates",
        lambda rng, _: log_dirichlet_variates(rng, np.full(3, 0.5)),
    )
    assert agreement(expected, num_returns=3) < LEVEL


@pytest.mark.parametrize("error", [{"concentration": 3.0}, {"num_returns": 2}])
def test_reference_catches_a_wrong_setting(expected, error):
    assert agreement(expected, **{"num_returns": 3} | error) < LEVEL


@pytest.mark.parametrize("renormalise", [True, False])
def test_dish_update_is_the_papers_formula(renormalise):
    model = replace(MODEL, concentration=1e-30, moves_per_update=1, renormalise=renormalise)
    sampler = CrookSampler(model, TINY)
    state = sampler.advance(np.random.default_rng(0), start(sampler), 1)
    dishes = list(DISHES)
    reference_update(model, TINY.counts().toarray(), list(sampler.labels(state)), dishes)
    found = np.exp(sampler.snapshot(state)["log_dishes"][:, :2].T)
    np.testing.assert_allclose(found, dishes, rtol=1e-5)


def test_log_joint_is_the_seating_prior_times_the_dishes():
    sampler = CrookSampler(MODEL, TINY)
    state, statistics = sampler.step(np.random.default_rng(0), start(sampler), 0)
    labels, log_dishes = sampler.labels(state), sampler.snapshot(state)["log_dishes"]
    prior = oracles.crp_probability(list(Counter(labels).values()), MODEL.concentration)
    words = (TINY.counts().toarray() * log_dishes.T[labels]).sum()
    assert statistics["log_joint"] == pytest.approx(np.log(prior) + words, rel=1e-5)


@pytest.fixture(scope="module")
def simulation():
    return separated(np.random.default_rng(0), 5, num_dialogues=20)


def test_separated_clusters_are_not_mixed_up(simulation):
    draws = run_chains(CrookSampler(CrookModel(), simulation.data), num_sweeps=40, num_chains=1)
    assert scores(draws.partitions[0, -1], simulation.labels)["purity"] > 0.95


def test_nothing_changes_once_the_stopping_rule_is_met(simulation):
    sampler = CrookSampler(CrookModel(concentration=1.0, num_returns=20), simulation.data)
    draws = run_chains(sampler, num_sweeps=40, num_chains=1)
    assert draws.trace["stopped"][0, [0, 19]].tolist() == [0, 1]
    assert np.ptp(draws.trace["num_moves"][0, 19:]) == 0
    assert np.all(draws.partitions[0] == draws.partitions[0, 0])


def test_capacity_grows_and_survives_a_snapshot(simulation):
    sampler = CrookSampler(CrookModel(concentration=1e12), simulation.data)
    snapshot = {
        "labels": np.zeros(simulation.data.num_utterances, np.int32),
        "log_dishes": np.full((simulation.data.num_words, 1), -np.log(simulation.data.num_words)),
        "progress": np.zeros(2, int),
    }
    state = sampler.advance(np.random.default_rng(0), sampler.restore(snapshot), 110)
    assert len(set(sampler.labels(state))) > 80
    copy = pickle.loads(pickle.dumps(sampler))
    restored = copy.advance(np.random.default_rng(1), copy.restore(sampler.snapshot(state)), 20)
    state = sampler.advance(np.random.default_rng(1), state, 20)
    np.testing.assert_equal(copy.snapshot(restored), sampler.snapshot(state))


def test_a_very_long_turn_finds_its_own_kind():
    data = Dialogues.from_lists([[[0] * 5000, [0] * 9, [2] * 9, [2] * 9, [2] * 5000]], 3)
    sampler = CrookSampler(CrookModel(concentration=0.1), data)
    state = sampler.advance(np.random.default_rng(0), start(sampler), 500)
    state, statistics = sampler.step(np.random.default_rng(0), state, 0)
    assert oracles.canonical(sampler.labels(state)) == (0, 0, 1, 1, 1)
    assert np.isfinite(statistics["log_joint"])


def test_a_lone_customer_always_has_a_table():
    sampler = CrookSampler(CrookModel(), Dialogues.from_lists([[[0, 1]]], 3))
    draws = run_chains(sampler, num_sweeps=5, num_chains=1)
    assert np.all(draws.trace["num_clusters"] == 1)
    assert np.isfinite(draws.trace["log_joint"]).all()


def test_other_settings_and_seeds_do_not_recompile():
    run_chains(CrookSampler(MODEL, TINY), num_sweeps=2, num_chains=1)
    compiled = move_customers._cache_size()
    run_chains(CrookSampler(CrookModel(), TINY), num_sweeps=2, seed=1)
    assert move_customers._cache_size() == compiled


@pytest.mark.parametrize(
    "setting",
    [{"concentration": 0}, {"smoothing": np.nan}, {"learning_rate": 1}, {"moves_per_update": 0}],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CrookModel(**setting)


def test_pins_are_refused():
    with pytest.raises(InputError, match="pin"):
        CrookSampler(MODEL, replace(TINY, pins=LABELS))
