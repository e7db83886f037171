import itertools
from dataclasses import replace

import numpy as np
import oracles
import pytest
from truncated_oracle import VIEWS

from dialact.inference.hmm.sharding import ShardedData
from dialact.inference.predict import log_predictives, posterior_mean
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues

# States 0 and 1 alternate and have words of their own. Word 2 is shared, and word 3 is unused.
TRAIN = Dialogues.from_lists([[[0, 0, 2], [1, 1, 2]] * 10] * 5, 4)
STATES = np.arange(100) % 2


def state_probabilities(model, train, states, hyper, new):
    mean = posterior_mean(model, train, states, hyper, new.num_contexts)
    return ShardedData(new, model.sequential, mean.log_words.shape[1]).marginals(mean)


def log_predictive(model, train, states, hyper, new):
    return log_predictives(model, train, [(states, hyper)], new)[0]


def probabilities(model, dialogue, train=TRAIN, **fields):
    new = replace(Dialogues.from_lists([dialogue], 4), **fields)
    return state_probabilities(model, train, STATES, {}, new)


def test_a_mixture_gives_the_exact_predictive_of_one_token():
    model, z = MODELS["dpmm"].fixed(concentration=1.7, smoothing=0.3), (0, 1, 0)
    train = Dialogues.from_lists([[[0, 0], [1], [0, 2]]], 3)
    both = Dialogues.from_lists([[[0, 0], [1], [0, 2], [1]]], 3)
    joint = np.exp([oracles.log_joint(model, both, (*z, k)) for k in range(3)])
    arguments = MODELS["dpmm"], train, np.array(z), {"concentration": 1.7, "smoothing": 0.3}
    new = Dialogues.from_lists([[[1]]], 3)
    assert state_probabilities(*arguments, new)[0] == pytest.approx(joint / joint.sum(), rel=1e-4)
    expected = np.log(joint.sum()) - oracles.log_joint(model, train, z)
    assert log_predictive(*arguments, new) == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_the_predictive_adds_up_to_one_over_all_dialogues_of_a_shape(name):
    every = [[[a, b], [c]] for a, b, c in itertools.product((0, 1, 2), (3, 4), (3, 4))]
    values = []
    for dialogue in every:
        new = replace(Dialogues.from_lists([dialogue], 5), views=VIEWS.views)
        hyper = {"smoothing_0": 0.2, "smoothing_1": 2.0}
        values += [*log_predictive(MODELS[name], VIEWS, np.array([0, 1, 0, 3, 1]), hyper, new)]
    assert np.exp(values).sum() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_novel_utterance_belongs_to_an_unseen_cluster(name):
    assert probabilities(MODELS[name], [[0, 0, 2]])[0, -1] < 0.05
    assert probabilities(MODELS[name], [[3] * 6])[0, -1] > 0.95


@pytest.mark.parametrize("name", MODELS)
def test_only_sequential_models_settle_an_empty_utterance_by_its_neighbours(name):
    empty = probabilities(MODELS[name], [[0, 0], [], [0, 0]])[1, 1]
    assert empty > 0.95 if MODELS[name].sequential else empty == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "model",
    [MODELS["pitman-yor"].fixed(concentration=0.4, discount=0.5), MODELS["mfm"]],
    ids=lambda model: model.name,
)
def test_each_prior_predicts_as_its_enumerated_joint_does(model):
    z, both = (0, 1, 0), Dialogues.from_lists([[[0, 0], [1], [0, 2]], [[1]]], 3)
    joint = np.exp([oracles.log_joint(model, both, (*z, k)) for k in range(3)])
    train, new = (both.select(np.arange(2) == part) for part in range(2))
    found = state_probabilities(model, train, np.array(z), {}, new)[0]
    assert found == pytest.approx(joint / joint.sum(), rel=1e-4)


def test_a_context_that_training_never_saw_follows_the_global_weights():
    found = probabilities(MODELS["hdp-hmm"], [[0, 0], []], contexts=np.array([0, 1]))
    assert 0.2 < found[1, 1] < 0.8


def test_power_never_tempers_the_predictive():
    plain, new = MODELS["dpmm"], Dialogues.from_lists([[[0]]], 4)
    tempered = replace(plain, power=0.5)
    assert np.equal(*(log_predictive(model, TRAIN, STATES, {}, new) for model in (plain, tempered)))


def test_a_pin_means_the_state_that_had_it_in_training():
    train = replace(TRAIN, pins=np.where(np.arange(100) == 1, 0, -1))
    found = probabilities(MODELS["hdp-hmm"], [[0, 0], []], train, pins=np.array([0, -1]))
    assert found[0, 1] == pytest.approx(1)
    assert found[1, 0] > 0.9


def test_a_partition_of_two_thousand_states_is_found_again():
    size = 2000
    train = Dialogues.from_lists([[[word]] for word in range(size)], size)
    new = Dialogues.from_lists([[[word] * 3 for word in range(0, size, 400)]], size)
    found = state_probabilities(MODELS["ihmm"], train, np.arange(size, dtype=np.int16), {}, new)
    assert found.shape == (5, size + 1)
    np.testing.assert_array_equal(found.argmax(axis=1), range(0, size, 400))
