import warnings
from dataclasses import replace

import arviz_stats
import numpy as np
import oracles
import pytest
from made_up_draws import draws_of

from dialact.evaluation.checks import pointwise
from dialact.evaluation.checks.pointwise import log_likelihood_tree, log_likelihoods
from dialact.inference.predict import log_predictives
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.simulate import separated


def draws_from(partitions, **traces):
    return draws_of(partitions.max(axis=-1) + 1, partitions, **traces)


def test_loo_equals_the_ratio_of_enumerated_evidences():
    # With one token an utterance the predictive is exact. The tolerance is four standard errors
    # of 600 draws, a false failure once in 5,000, and less than the correction that loo makes.
    model = MODELS["dpmm"].fixed(concentration=1.0, smoothing=0.05)
    words = [[0], [0], [], [1], [1], [0]]
    data = Dialogues.from_lists([words], 2)
    posterior = oracles.exact_posterior(model, data)
    drawn = np.random.default_rng(0).choice(list(posterior), (2, 300), p=list(posterior.values()))
    tree = log_likelihood_tree(model, data, draws_from(drawn), unit="utterance")
    with warnings.catch_warnings():
        # The weights take a few values only, which is no tail to fit.
        warnings.filterwarnings("ignore", "Estimated shape parameter")
        found = arviz_stats.loo(tree, pointwise=True).elpd_i.values
    without = [Dialogues.from_lists([words[:i] + words[i + 1 :]], 2) for i in range(6)]
    expected = [
        oracles.log_evidence(model, data) - oracles.log_evidence(model, rest) for rest in without
    ]
    np.testing.assert_allclose(found, expected, atol=0.03)


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm", "ihmm"])
def test_each_dialogue_is_predicted_from_the_other_folds_at_its_own_draw(name, monkeypatch):
    monkeypatch.setattr(pointwise, "NUM_FOLDS", 3)
    rng, model = np.random.default_rng(0), MODELS[name]
    data = separated(rng, 3, num_dialogues=5, dialogue_length=4).data
    data = replace(data, contexts=np.arange(20) // 19)  # The last dialogue alone has this context.
    partitions = rng.integers([[[2], [5]], [[1], [7]]], size=(2, 2, 20))
    smoothing = rng.uniform(0.1, 2, (2, 2))
    found = log_likelihoods(model, data, draws_from(partitions, smoothing=smoothing))
    for chain, kept, dialogue in np.ndindex(found.shape):
        train = np.arange(5) % 3 != dialogue % 3
        states = oracles.canonical(partitions[chain, kept, train[data.dialogue_ids]])
        new, hyper = data.select(np.arange(5) == dialogue), {"smoothing": smoothing[chain, kept]}
        ((expected,),) = log_predictives(
            model, data.select(train), [(np.array(states), hyper)], new
        )
        assert found[chain, kept, dialogue] == pytest.approx(expected, rel=1e-5)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter", "ignore:The inplace keyword")
def test_compare_prefers_an_hmm_on_ordered_dialogues_some_of_them_empty(monkeypatch):
    monkeypatch.setattr(pointwise, "NUM_FOLDS", 3)
    rng = np.random.default_rng(0)
    data, labels, _ = separated(rng, 7, sequential=True, num_dialogues=30)
    counts = data.counts().toarray()
    counts[:20] = counts[::9] = 0
    data = Dialogues.from_counts(counts, data.dialogue_lengths)
    draws = draws_from(np.tile(labels, (2, 16, 1)), smoothing=rng.uniform(0.1, 0.11, (2, 16)))
    trees = {name: log_likelihood_tree(MODELS[name], data, draws) for name in ("dpmm", "hdp-hmm")}
    assert trees["dpmm"].log_likelihood["words"].dims == ("chain", "draw", "dialogue")
    np.testing.assert_allclose(trees["hdp-hmm"].log_likelihood["words"][..., 0], 0, atol=1e-4)
    table = arviz_stats.compare(trees, method="BB-pseudo-BMA")
    assert table.index[0] == "hdp-hmm"
    assert table["weight"].iloc[0] > 0.99


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [
        ("hdp-hmm", "utterance", "depend on each other"),
        ("dpmm", "token", "must be"),
        ("dpmm", "dialogue", "at least two"),
    ],
)
def test_a_unit_that_is_not_valid_is_refused(name, unit, message):
    data, draws = Dialogues.from_lists([[[0], [1]]], 2), draws_from(np.zeros((1, 1, 2), int))
    with pytest.raises(InputError, match=message):
        log_likelihoods(MODELS[name], data, draws, unit)
