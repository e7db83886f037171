import numpy as np
import pytest
from scipy import stats

from dialact.evaluation.experiments.higashinaka import (
    Sample,
    Trial,
    beats,
    run_trial,
    t_test,
    take_sample,
)
from dialact.inference.collapsed import CollapsedGibbs
from dialact.models.counts import relabel_by_size
from dialact.models.data import Dialogues
from dialact.models.simulate import separated


def test_a_sample_keeps_whole_dialogues_and_only_their_words():
    data = Dialogues.from_lists([[[0], [1]], [[4, 4], [], [2]], [[3]]], 5)
    sample = take_sample(
        Sample(data, np.array([0, 1, 5, -1, 2, 3])), np.array([False, True, False])
    )
    assert sample.data.counts().toarray().tolist() == [[0, 2], [0, 0], [1, 0]]
    assert sample.reference.tolist() == [5, -1, 2]
    assert sample.num_acts == 2


def test_dialogues_are_chosen_by_the_seed():
    data = Dialogues.from_lists([[[0]]] * 200, 1)
    assert data.choose(50, 0).sum() == 50
    assert np.any(data.choose(50, 0) != data.choose(50, 1))
    assert data.choose(250, 0).all()


@pytest.mark.parametrize("method", ["kmeans", "crp", "ihmm"])
def test_labels_reach_a_trial_only_as_the_true_k(method):
    rng = np.random.default_rng(0)
    data, labels, _ = separated(rng, 4, num_dialogues=10)
    samples = {"true": Sample(data, labels), "shuffled": Sample(data, rng.permutation(labels))}
    true, shuffled = (run_trial(samples, Trial(key, method, 0, 10, 0)) for key in samples)
    assert true["labels"] == shuffled["labels"]
    assert true["ami"] > 0.5 > shuffled["ami"]
    assert method != "kmeans" or true["num_clusters"] == 4


@pytest.mark.parametrize("method", ["crp", "ihmm"])
def test_a_trial_ends_so_many_sweeps_after_the_first_seating(method, monkeypatch):
    data, labels, _ = separated(np.random.default_rng(0), 4, num_dialogues=40, overlap=0.6)
    steps, seatings = CollapsedGibbs.steps, []

    def watched(*arguments):
        state, trace, partitions = steps(*arguments)
        seatings.extend(relabel_by_size(each).tolist() for each in partitions)
        return state, trace, partitions

    monkeypatch.setattr(CollapsedGibbs, "steps", watched)
    result = run_trial({"all": Sample(data, labels)}, Trial("all", method, 0, 70, 3))
    assert len(seatings) == 71
    assert result["labels"] == seatings[-1] != seatings[-2]


def test_t_test_is_students_unpaired_two_sided_test():
    first, second = np.random.default_rng(0).normal([[1], [0]], 1, (2, 30))
    assert t_test(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)
    assert beats(first + 1, second)
    assert not beats(second, first + 1)


def test_a_lead_counts_only_below_one_percent():
    base = np.array([-1.0, 0.0, 1.0])
    # With four degrees of freedom the critical t is 4.604, and the standard error is 0.8165.
    assert not beats(base + 3.7, base)
    assert beats(base + 3.8, base)


def test_constant_or_single_trials_give_a_verdict_without_warnings():
    assert beats(np.ones(3), np.zeros(3))
    assert not beats(np.ones(3), np.ones(3))
    assert beats(np.ones(3), np.array([0.1, 0.11, 0.12]))
    assert not beats(np.ones(1), np.zeros(1))
