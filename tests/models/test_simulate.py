"""Each chi-squared test here fails a correct simulator with probability 1e-4."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import oracles
import pytest
from scipy import stats

from dialact.models import simulate
from dialact.models.catalogue import MODELS, GammaPrior
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

DATA = replace(
    Dialogues.from_lists([[[0, 3], [1], [], [1]], [[4]]], 5),
    views=np.array([0, 0, 0, 1, 1]),
    contexts=np.array([0, 1, 1, 0, 0]),
)
VALUES = {"concentration": 1.7, "smoothing": 0.6, "base": "frequency"}
MIXTURE = MODELS["dpmm"].fixed(**VALUES)
CHAIN = MODELS["hdp-hmm"].fixed(**VALUES, transition_concentration=2.0, stickiness=1.5)
SILENT = replace(DATA, tokens=DATA.tokens[:0], offsets=0 * DATA.offsets)


def p_value(samples, expected):
    seen = Counter(samples)
    assert set(seen) <= set(expected)
    predicted = len(samples) * np.array(list(expected.values()))
    return stats.chisquare([seen[each] for each in expected], predicted).pvalue


@pytest.mark.parametrize(
    ("model", "wrong"),
    [
        (MIXTURE, {"concentration": 2.2}),
        (CHAIN, {"stickiness": 0.8}),
        (MODELS["pitman-yor"].fixed(concentration=0.5, discount=0.6), {"discount": 0.5}),
        (MODELS["mfm"].fixed(mean_components=5), {"weight_concentration": 2}),
    ],
)
def test_partitions_follow_the_enumerated_prior_and_no_other(model, wrong):
    rng = np.random.default_rng(0)
    drawn = [simulate.prior_partition(rng, model, DATA) for _ in range(4000)]
    assert all(tuple(labels) == oracles.canonical(labels) for labels in drawn[:100])
    assert oracles.goodness_of_fit(drawn, oracles.exact_posterior(model, SILENT)) > 1e-4
    other = oracles.exact_posterior(replace(model, **wrong), SILENT)
    assert oracles.goodness_of_fit(drawn, other) < 1e-4


def test_words_and_clusters_follow_the_enumerated_joint():
    like = replace(Dialogues.from_lists([[[0, 2], [0]]], 4), views=np.array([0, 0, 1, 1]))
    prior = np.array(oracles.pseudo_counts(MIXTURE, like))
    expected = {}
    for first, other, second in itertools.product((0, 1), (2, 3), (0, 1)):
        for apart, chance in enumerate(np.array([1, 1.7]) / 2.7):
            seen = not apart
            chance *= prior[first] / prior[:2].sum() * prior[other] / prior[2:].sum()
            chance *= (prior[second] + seen * (first == second)) / (prior[:2].sum() + seen)
            expected[first, other, second, apart] = chance
    rng = np.random.default_rng(0)
    drawn = [simulate.from_prior(rng, MIXTURE, like) for _ in range(3000)]
    assert p_value([(*each.data.tokens, each.labels[1]) for each in drawn], expected) > 1e-4


def test_hyperparameters_follow_their_priors_or_stay_fixed():
    rng = np.random.default_rng(0)
    model = replace(CHAIN, smoothing_prior=GammaPrior(2.0, 5.0))
    drawn = [simulate.draw_hyperparameters(rng, model, 2) for _ in range(1000)]
    assert {(h.concentration, h.transition_concentration) for h in drawn} == {(1.7, 2.0)}
    values = [value for h in drawn for value in h.smoothing]
    assert stats.kstest(values, stats.gamma(2, scale=0.2).cdf).pvalue > 1e-4


@pytest.mark.parametrize("num_rows", [1, 5])
def test_a_walk_takes_each_step_from_the_row_of_its_context(num_rows):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.3, 2, (num_rows, 2))
    rows, expected = weights / weights.sum(axis=1, keepdims=True), {}
    for z in itertools.product(range(2), repeat=5):
        used = [0, 3 + z[0], 3 + z[1], 1 + z[2], 0] if num_rows > 1 else [0] * 5
        expected[z] = rows[used, z].prod()
    drawn = [tuple(simulate.walk(rng, DATA, weights)) for _ in range(4000)]
    assert p_value(drawn, expected) > 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_sparse_priors_keep_the_shape_of_the_corpus(seed):
    model = MODELS["hdp-hmm"].fixed(smoothing=0.001, concentration=5.0)
    data = simulate.from_prior(np.random.default_rng(seed), model, DATA).data
    np.testing.assert_array_equal(data.views[data.tokens], DATA.views[DATA.tokens])
    np.testing.assert_array_equal(data.offsets, DATA.offsets)


def test_a_word_of_probability_zero_is_never_emitted():
    like = Dialogues.from_lists([[[0] * 500, [0] * 500]], 4)
    words = np.array([[0, 0.5, 0, 0.5], [1, 0, 0, 0]]).T
    counts = simulate.emit(np.random.default_rng(0), like, np.array([1, 0]), words).counts()
    np.testing.assert_array_equal(counts.toarray() > 0, words.T[::-1] > 0)


@pytest.mark.parametrize("sequential", [False, True])
def test_separated_clusters_have_their_own_words_and_the_stated_order(sequential):
    # Each bound is over five standard errors wide: a false failure once in a million.
    data, labels, _ = simulate.separated(np.random.default_rng(0), 10, sequential=sequential)
    assert np.mean(data.tokens // 10 == labels[data.token_utterances]) == pytest.approx(0.91, 0.015)
    assert np.bincount(labels).min() > 120
    favoured = np.isin(np.diff(labels) % 10, (1, 2, 3))[~data.starts[1:]].mean()
    assert favoured == pytest.approx(0.86 if sequential else 0.3, abs=0.055)


def test_the_papers_hmm_rule_has_no_prior_to_simulate():
    with pytest.raises(InputError, match="no prior"):
        simulate.prior_partition(np.random.default_rng(0), MODELS["ihmm"], DATA)
