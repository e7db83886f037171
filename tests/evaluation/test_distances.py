import itertools

import numpy as np
import oracles
import pytest

from dialact.evaluation.partitions.distances import chain_distances, variation_of_information


@pytest.mark.parametrize("num_clusters", [1, 3, 127])
@pytest.mark.parametrize("seed", range(3))
def test_the_distance_is_the_sum_of_the_conditional_entropies(seed, num_clusters):
    first, second = np.random.default_rng(seed).integers(num_clusters, size=(2, 200), dtype=np.int8)
    expected = oracles.variation_of_information(first, second)
    assert variation_of_information(first, second) == pytest.approx(expected, abs=1e-12)


def test_the_distance_ignores_numbering_and_is_greatest_between_all_and_none():
    labels = np.arange(64) % 5
    assert variation_of_information(labels, 90 - 7 * labels) == pytest.approx(0, abs=1e-12)
    assert variation_of_information(np.arange(64), np.zeros(64, int)) == pytest.approx(6)


def test_each_pair_of_draws_counts_once_within_or_across_chains():
    partitions = np.random.default_rng(0).integers(4, size=(3, 5, 30))
    found = chain_distances(partitions, per_chain=3)
    expected = {True: [], False: []}
    for a, b in itertools.combinations(itertools.product(range(3), (0, 2, 4)), 2):
        expected[a[0] == b[0]].append(
            oracles.variation_of_information(partitions[a], partitions[b])
        )
    np.testing.assert_allclose(found.within, expected[True])
    np.testing.assert_allclose(found.across, expected[False])


@pytest.mark.parametrize(("shape", "pairs"), [((1, 1), (0, 0)), ((1, 2), (1, 0)), ((2, 1), (0, 1))])
def test_one_chain_or_one_draw_has_no_pairs_of_that_kind(shape, pairs):
    found = chain_distances(np.zeros((*shape, 4), int))
    assert (len(found.within), len(found.across)) == pairs
