from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from dialact.evaluation.metrics import MISSING, SCORE_NAMES, scores
from dialact.models.errors import InputError

# Figure 16.4 of Manning, Raghavan and Schütze, Introduction to Information Retrieval (2008).
CLUSTERS = np.repeat([0, 1, 2], [6, 6, 5])
CLASSES = np.array(["xod".index(mark) for mark in "xxxxxo" + "xooood" + "xxddd"])


def test_scores_match_the_worked_example_of_manning_et_al():
    found = scores(CLUSTERS, CLASSES)
    assert list(found) == list(SCORE_NAMES)
    assert found["purity"] == found["many_to_one"] == pytest.approx(12 / 17)
    # The book counts TP = 20, FP = 20, FN = 24 and TN = 72.
    assert found["pairwise_precision"] == pytest.approx(20 / 40)
    assert found["pairwise_recall"] == pytest.approx(20 / 44)
    assert found["pairwise_f"] == pytest.approx(0.48, abs=0.005)
    assert found["ari"] == pytest.approx(2 * (20 * 72 - 20 * 24) / (44 * 96 + 40 * 92))
    # V-measure is the book's NMI.
    assert found["v_measure"] == pytest.approx(0.36, abs=0.005)


@pytest.mark.parametrize("seed", range(10))
def test_scores_match_counting_every_pair(seed):
    labels, reference = np.random.default_rng(seed).integers(4, size=(2, 30))
    pairs = Counter(
        (labels[i] == labels[j], reference[i] == reference[j])
        for i, j in combinations(range(30), 2)
    )
    precision = pairs[True, True] / (pairs[True, True] + pairs[True, False])
    recall = pairs[True, True] / (pairs[True, True] + pairs[False, True])
    commonest = {k: Counter(reference[labels == k]).most_common(1)[0][0] for k in set(labels)}
    found = scores(1000 * labels - 7, reference)
    assert found["pairwise_precision"] == pytest.approx(precision)
    assert found["pairwise_recall"] == pytest.approx(recall)
    assert found["pairwise_f"] == pytest.approx(2 * precision * recall / (precision + recall))
    assert found["many_to_one"] == pytest.approx(
        np.mean(reference == [commonest[k] for k in labels])
    )


def test_unlabelled_rows_do_not_count():
    padded = scores(np.append(CLUSTERS, [0, 9]), np.append(CLASSES, [MISSING, MISSING]))
    assert padded == scores(CLUSTERS, CLASSES)


def test_singletons_are_pure_but_no_better_than_chance():
    found = scores(np.arange(60), np.arange(60) % 3)
    assert found["purity"] == 1
    assert found["pairwise_f"] == found["ari"] == 0
    assert found["ami"] == pytest.approx(0, abs=1e-9)


def test_a_single_labelled_row_gives_finite_scores():
    assert np.isfinite(list(scores(np.array([0, 1]), np.array([0, MISSING])).values())).all()


@pytest.mark.parametrize(("reference", "message"), [([-1, -1], "No utterance"), ([0], "1 labels")])
def test_unusable_labels_are_refused(reference, message):
    with pytest.raises(InputError, match=message):
        scores(np.array([0, 1]), np.array(reference))
