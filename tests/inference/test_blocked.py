"""Blocked Gibbs against the exact posterior of the truncated models, sticks' order included.

A correct kernel fails each comparison with probability about 1e-4, given that thinned draws are
close to independent. Each planted error must be rejected at that same level.
"""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import oracles
import pytest
import truncated_oracle
from scipy import stats
from scipy.special import digamma
from sklearn.metrics import adjusted_rand_score
from truncated_oracle import VIEWS, WORDS

from dialact.inference import hyperparameters
from dialact.inference.driver import run_chains
from dialact.inference.truncated import blocked, sticks
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.truncated.level import truncation_binds, with_room
from dialact.inference.xla import sequential_jit
from dialact.models.catalogue import MODELS, GammaPrior
from dialact.models.emission import draw_log_words
from dialact.models.errors import InputError
from dialact.models.simulate import separated

LEVEL, STICKS, THINNING = 1e-4, 3, 3
PRIORS = {
    "concentration_prior": GammaPrior(4, 6),
    "transition_concentration_prior": GammaPrior(2, 2),
    "smoothing_prior": GammaPrior(4, 4),
}
OF_MIXTURES = {name: prior for name, prior in PRIORS.items() if "transition" not in name}
CASES = {
    "dpmm": (replace(MODELS["dpmm"], **OF_MIXTURES), WORDS),
    "sticky, tempered": (replace(MODELS["acts"], stickiness=0.7, power=0.5, **PRIORS), VIEWS),
    "pinned hdp-hmm": (
        replace(MODELS["hdp-hmm"], **PRIORS),
        replace(WORDS, pins=np.array([0, -1, -1, 1, -1], np.int32)),
    ),
}


@cache
def exact(case):
    return truncated_oracle.posterior(*CASES[case], STICKS)


def p_value(case, num_draws):
    """The least p-value of the assignments and of the concentrations' means."""
    kernel, rng = BlockedGibbs(*CASES[case], STICKS), np.random.default_rng(0)
    state, draws, trace = kernel.init(rng, 0), [], []
    for sweep in range(THINNING * num_draws):
        state, statistics = kernel.step(rng, state, sweep)
        draws.append(kernel.labels(state))
        trace.append(statistics)
    _, expected, means = exact(case)
    # Naming every stick first keeps the comparison from ignoring which one a cluster is on.
    named = {(*range(STICKS), *z): p for z, p in expected.items()}
    values = [oracles.goodness_of_fit([(*range(STICKS), *z) for z in draws[::THINNING]], named)]
    for name in means.keys() & trace[0].keys():
        batches = np.reshape([row[name] for row in trace], (30, -1)).mean(axis=1)
        # The oracle's mean has an error too: four weighted draws are worth about one.
        of_oracle = np.std([row[name] for row in trace]) / np.sqrt(truncated_oracle.SIZE / 4)
        error = np.hypot(stats.sem(batches), of_oracle)
        values.append(2 * stats.t(29).sf(abs(batches.mean() - means[name]) / error))
    return min(values)


@pytest.mark.parametrize("case", CASES)
def test_sweeps_draw_from_the_truncated_posterior(case):
    assert p_value(case, 900) > LEVEL / 3


def test_the_oracle_catches_swaps_that_are_always_accepted(monkeypatch):
    monkeypatch.setattr(sticks, "sample_order", lambda rng, draws, _: rng.permutation(len(draws)))
    assert p_value("dpmm", 400) < LEVEL / 3


def test_the_oracle_catches_one_table_for_each_customer(monkeypatch):
    def one_each(key, franchise, counts, weights):
        return counts.sum(axis=0)

    monkeypatch.setattr(hyperparameters, "sample_table_counts", one_each)
    monkeypatch.setattr(
        blocked, "_resample", sequential_jit(blocked._resample.__wrapped__.__wrapped__)
    )
    assert p_value("sticky, tempered", 200) < LEVEL / 3


def test_the_oracle_catches_rows_that_forget_their_counts(monkeypatch):
    def forgetful(rng, target, state, sample=blocked.sample_parameters):
        counts = state.counts._replace(transitions=0 * state.counts.transitions)
        return sample(rng, target, state._replace(counts=counts))

    monkeypatch.setattr(blocked, "sample_parameters", forgetful)
    assert p_value("pinned hdp-hmm", 400) < LEVEL / 3


def test_sparse_dirichlet_draws_are_finite_and_unbiased():
    """The bound is five standard errors."""
    shapes = np.tile([[0.01], [0.001], [3.0], [0.01], [0.01]], 20_000)
    logs = draw_log_words(np.random.default_rng(0), np.array([0, 0, 0, 1, 1]), shapes)
    expected = digamma(shapes[:, 0]) - digamma([3.011] * 3 + [0.02] * 2)
    assert np.all(np.abs(logs.mean(axis=1) - expected) < 5 * stats.sem(logs, axis=1))


def test_a_pickled_kernel_carries_on_from_a_snapshot_to_the_same_draws():
    kernel, rng = BlockedGibbs(*CASES["sticky, tempered"], STICKS), np.random.default_rng
    state, _ = kernel.step(rng(1), kernel.init(rng(0), 0), 0)
    copy = pickle.loads(pickle.dumps(kernel))
    restored = copy.restore(kernel.snapshot(state))
    for sweep in range(1, 10):
        state, statistics = kernel.step(rng(sweep), state, sweep)
        restored, same = copy.step(rng(sweep), restored, sweep)
        assert statistics == same


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
@pytest.mark.parametrize("truth", [5, 15])
def test_every_start_recovers_separated_clusters(name, truth):
    model = MODELS[name]
    data, labels, _ = separated(np.random.default_rng(0), truth, sequential=model.sequential)
    draws = run_chains(BlockedGibbs(model, data), num_sweeps=16, executor=1)
    assert np.all(np.median(draws.trace["num_clusters_99"], axis=1) == truth)
    assert min(adjusted_rand_score(labels, z) for z in draws.partitions[:, -1]) >= 0.95
    assert not truncation_binds(draws, 64)


def test_a_level_that_binds_is_doubled_until_it_does_not():
    data = separated(np.random.default_rng(0), 40).data

    def run(level):
        kernel = BlockedGibbs(MODELS["dpmm"], data, level)
        return run_chains(kernel, num_chains=1, num_sweeps=10, executor=1)

    draws, level = with_room(run, 34)
    assert level == 68
    assert np.median(draws.trace["num_clusters_99"]) == 40


@pytest.mark.parametrize(
    ("model", "data", "level", "message"),
    [
        (MODELS["crp"], WORDS, 8, "truncated form"),
        (MODELS["dpmm"], WORDS, 1, "at least 2"),
        (*CASES["pinned hdp-hmm"], 2, "at least 3"),
    ],
)
def test_what_cannot_be_truncated_is_refused(model, data, level, message):
    with pytest.raises(InputError, match=message):
        BlockedGibbs(model, data, level)
