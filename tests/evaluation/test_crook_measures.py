import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dialact.evaluation.experiments import crook_measures as measures
from dialact.evaluation.experiments.crook import MIXED, Conversations, cluster_speakers
from dialact.models.data import Dialogues


@pytest.mark.parametrize("seed", range(5))
def test_similarities_match_the_full_distance_matrix(seed, monkeypatch):
    monkeypatch.setattr(measures, "BLOCK", 3)
    rng = np.random.default_rng(seed)
    points, labels = rng.poisson(0.5, (30, 4)), rng.permutation(np.append(np.arange(29) % 4, 4))
    data, members = Dialogues.from_counts(points), [points[labels == k] for k in range(5)]
    intra = [cdist(rows, rows).sum() / (2 * len(rows)) for rows in members]
    centroids = [rows.mean(axis=0) for rows in members]
    np.testing.assert_allclose(measures.intra_cluster_similarity(data, labels), intra)
    inter = measures.inter_cluster_similarity(data, labels)
    assert inter == pytest.approx(cdist(centroids, centroids).sum())


def test_one_large_cluster_needs_no_square_matrix():
    size = 6000
    data = Dialogues.from_counts(np.eye(2, dtype=int)[np.arange(size) % 2])
    measures.total_distance(data.counts()[:2].astype(float))  # Imports are not to be traced.
    tracemalloc.start()
    intra = measures.intra_cluster_similarity(data, np.zeros(size, int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert intra == pytest.approx([size * np.sqrt(2) / 4])
    assert peak < size**2


def test_errors_match_a_table_worked_by_hand():
    table = np.array([[5, 1, 0, 0], [1, 4, 1, 0], [0, 0, 0, 0], [2, 0, 3, 0]])
    np.testing.assert_allclose(measures.cluster_errors(table) * 17, [1 + 3, 2 + 1, 2 + 1])
    np.testing.assert_allclose(measures.act_errors(table) * 17, [3, 1, 1])


def test_a_cluster_has_one_speaker_or_is_mixed():
    found = cluster_speakers(np.array([0, 0, 1, 1, 2]), np.array([1, 1, 0, 1, 0]))
    assert found.tolist() == [1, MIXED, 0]


def test_an_act_counts_apart_for_each_speaker():
    corpus = Conversations(None, np.array([0, 1, 0, 1, 0]), np.array([3, 3, 3, -1, 0]))
    assert corpus.acts_by_speaker.tolist() == [1, 2, 1, -1, 0]
