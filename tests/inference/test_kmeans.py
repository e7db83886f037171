import numpy as np
import pytest

from dialact.inference.driver import run_chains
from dialact.inference.kmeans import KMeans
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.simulate import separated

DATA = separated(np.random.default_rng(0), 6, num_dialogues=10, overlap=0.6).data


def test_every_start_ends_at_its_own_fixed_point_of_lloyds_iteration():
    draws = run_chains(KMeans(6, DATA), num_sweeps=1, num_chains=5)
    points = DATA.counts().toarray()
    for labels, log_joint in zip(
        draws.partitions[:, 0], draws.trace["log_joint"][:, 0], strict=True
    ):
        centroids = np.array([points[labels == cluster].mean(axis=0) for cluster in range(6)])
        distances = np.square(points[:, None] - centroids).sum(axis=-1)
        own = distances[np.arange(len(points)), labels]
        np.testing.assert_allclose(own, distances.min(axis=1))
        assert log_joint == pytest.approx(-own.sum() / 2)
    assert len(set(draws.trace["log_joint"].ravel())) > 1


@pytest.mark.parametrize("num_clusters", [3, 4, 8])
def test_repeated_utterances_share_a_cluster(num_clusters):
    data = Dialogues.from_lists([[[0], [], [1, 1], [2]] * 20], 3)
    for labels in run_chains(KMeans(num_clusters, data), num_sweeps=1, num_chains=8).partitions[
        :, 0
    ]:
        assert np.all(labels.reshape(20, 4) == labels[:4])
        assert len(set(labels)) == min(num_clusters, 4)


@pytest.mark.parametrize("num_clusters", [0, 10_000])
def test_an_impossible_number_of_clusters_is_refused(num_clusters):
    with pytest.raises(InputError, match="number of clusters"):
        KMeans(num_clusters, DATA)
