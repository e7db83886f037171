from dataclasses import replace

import numpy as np
import pytest
from made_up_draws import draws_of
from sklearn.metrics import mutual_info_score

from dialact.evaluation.checks import discrepancies
from dialact.evaluation.checks.replicates import Check, check_table, predictive_checks
from dialact.models import simulate
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError


@pytest.mark.parametrize("seed", range(5))
def test_each_statistic_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    dialogues = [
        [sorted(rng.integers(6, size=rng.integers(4))) for _ in range(rng.integers(1, 7))]
        for _ in range(8)
    ]
    data = Dialogues.from_lists(dialogues, 6)
    labels = rng.integers(3, size=data.num_utterances)
    paths = np.split(labels, np.flatnonzero(data.starts)[1:])
    every = [words for dialogue in dialogues for words in dialogue]
    pairs = [(set(d[i - 1]), set(d[i])) for d in dialogues for i in range(1, len(d))]
    steps = np.array([z[i - 1 : i + 1] for z in paths for i in range(1, len(z))])
    expected = [
        len(set(map(tuple, every))) / len(every),
        1 - sum(len(set(words)) for words in every) / sum(map(len, every)),
        sum(len(a & b) for a, b in pairs) / sum(len(b) for _, b in pairs),
        np.mean([len(set().union(*dialogue)) for dialogue in dialogues]),
        mutual_info_score(*steps.T) / np.log(2),
        np.mean([z[i] == z[i - 2] for z in paths for i in range(2, len(z))]),
    ]
    found = [each.measure(data) for each in discrepancies.OF_WORDS]
    found += [each.measure(data, labels) for each in discrepancies.OF_SEQUENCE]
    np.testing.assert_allclose(found, expected)


def p_values(name, data, labels, **options):
    draws = draws_of([[5]], labels[None, None])
    return check_table(predictive_checks(MODELS[name], data, draws, **options))["p_value"]


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
def test_data_from_the_model_pass_every_check(name):
    # Were p-values uniform, one of the 12 would fail for 6 seeds in 100. They are more central.
    sequential = MODELS[name].sequential
    data, labels, _ = simulate.separated(
        np.random.default_rng(0), 5, sequential=sequential, num_dialogues=30
    )
    assert p_values(name, data, labels, num_replicates=200).between(0.005, 0.995).all()


def test_a_mixture_fails_on_the_order_of_an_hmm():
    data, labels, _ = simulate.separated(np.random.default_rng(0), 8, sequential=True)
    assert p_values("dpmm", data, labels, num_replicates=30)["information in the last cluster"] == 0


def test_set_phrases_and_topics_fail_the_checks_that_name_them():
    rng = np.random.default_rng(0)
    phrases = rng.permutation(60).reshape(12, 5).tolist()
    data = Dialogues.from_lists([[phrases[d % 12]] * 10 for d in range(24)], 60)
    found = p_values("dpmm", data, np.zeros(240, int), num_replicates=30)
    assert found[:4].tolist() == [1, 1, 0, 1]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("dialogues", [[[[0]]], [[[]], [[]]], [[[], [1, 1]], [[0], [], [2]]]])
def test_odd_corpora_give_finite_checks(name, dialogues):
    data = Dialogues.from_lists(dialogues, 3)
    data = replace(data, contexts=np.arange(data.num_utterances) % 2)
    assert np.isfinite(p_values(name, data, data.contexts.astype(np.int8), num_replicates=3)).all()


def test_ties_count_half():
    assert Check("", "", np.ones(4), np.array([0, 1, 1, 1])).p_value == 0.375


def test_no_replicates_are_refused():
    with pytest.raises(InputError, match="at least 1"):
        p_values("dpmm", Dialogues.from_lists([[[0]]], 1), np.zeros(1, int), num_replicates=0)
