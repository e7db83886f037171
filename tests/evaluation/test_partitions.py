import json
import tracemalloc
from pathlib import Path

import numpy as np
import oracles
import pytest
from partition_draws import disagreeing_chains
from sklearn.metrics import adjusted_rand_score

from dialact.evaluation.partitions import confidence, consensus, overlaps, summarise
from dialact.evaluation.partitions.overlaps import Ensemble, Overlaps
from dialact.models.data import FREE

SALSO = json.loads((Path(__file__).parent / "salso" / "reference.json").read_text())


def distances(labels, draws):
    flat = draws.reshape(-1, len(labels))
    return np.array([oracles.variation_of_information(labels, draw) for draw in flat])


def messy(seed, size=40, num_kept=4):
    return disagreeing_chains(seed, size, 5, 0.3, 0.3, num_chains=2, num_kept=num_kept)[1]


@pytest.mark.parametrize("record", SALSO, ids=lambda record: str(record["case"]["size"]))
def test_the_loss_is_salsos_and_the_search_comes_within_a_percent_or_so(record):
    _, draws = disagreeing_chains(**record["case"])
    first = Overlaps.of(Ensemble(draws), draws[0, 0])
    assert first.loss == pytest.approx(record["first_draw_loss"], abs=1e-8)
    assert summarise(draws).expected_loss <= 1.015 * record["best_loss"]


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_best_of_all_partitions_of_seven(seed):
    draws = disagreeing_chains(seed, 7, 3, 0.2, 0.2, num_chains=2, num_kept=4)[1]
    least = min(distances(z, draws).mean() for z in oracles.all_partitions(7))
    assert summarise(draws).expected_loss == pytest.approx(least)


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_states_its_own_loss_and_ball_and_beats_every_draw(seed):
    draws = messy(seed, num_kept=15)
    found, flat = summarise(draws), draws.reshape(30, -1)
    apart = distances(found.labels, draws)
    assert found.expected_loss == pytest.approx(apart.mean())
    assert found.expected_loss <= min(distances(draw, draws).mean() for draw in flat)
    assert found.ball.radius == pytest.approx(np.sort(apart)[28])  # 29 of 30 is the least over 95%.
    inside = [len(set(draw)) for draw in flat[apart <= found.ball.radius + 1e-9]]
    assert (found.ball.fewest_clusters, found.ball.most_clusters) == (min(inside), max(inside))
    sizes = np.bincount(found.labels)
    assert sizes.min() > 0
    assert np.all(np.diff(sizes) <= 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_gains_of_moves_and_merges_are_the_changes_in_the_loss(seed):
    draws = messy(seed)
    current = Overlaps.of(Ensemble(draws), draws[0, 0])
    labels, size = current.labels, len(current.sizes)

    def gain(changed):
        return len(labels) * (current.loss - distances(changed, draws).mean())

    rows = np.arange(0, len(labels), 4)
    for row, target, found in zip(rows, *consensus._best_moves(current, rows), strict=True):
        options = [gain(np.where(np.arange(40) == row, k, labels)) for k in range(size + 1)]
        assert found == pytest.approx(options[min(target, size)], abs=1e-4)
        assert found >= np.delete(options[:-1], labels[row]).max() - 1e-4
    smaller, larger = np.tril_indices(size, -1)
    merged = [gain(np.where(labels == a, b, labels)) for a, b in zip(smaller, larger, strict=True)]
    found = consensus._merge_gains(current, smaller, larger, np.zeros(40, bool))
    np.testing.assert_allclose(found, merged, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_table_kept_up_through_moves_equals_one_counted_afresh(seed, monkeypatch):
    monkeypatch.setattr(overlaps, "_BLOCK_CELLS", 50)
    rng, draws = np.random.default_rng(seed), messy(seed)
    ensemble = Ensemble(draws)
    current = Overlaps.of(ensemble, draws[0, 0])
    for count in (1, 15, 40):
        current = current.moved(rng.permutation(40)[:count], rng.integers(14, size=count))
        expected = np.zeros(current.table.shape)
        np.add.at(expected, (current.labels[:, None], ensemble.columns), 1)
        np.testing.assert_array_equal(current.table.toarray(), expected)
        np.testing.assert_array_equal(current.lookup(*np.indices(expected.shape)), expected)
        np.testing.assert_allclose(current.distances, distances(current.labels, draws))


def test_chains_that_each_merged_another_pair_add_up_to_the_truth():
    truth = np.arange(400) % 8
    draws = np.array([[np.where(truth == 2 * c, 2 * c + 1, truth)] * 3 for c in range(4)])
    # A draw must have as many clusters as the summary.
    draws[0, 0, 0] = 8
    assert oracles.canonical(summarise(draws).labels) == oracles.canonical(truth)


def test_clusters_beyond_those_scored_exactly_still_gain_members(monkeypatch):
    truth, draws = disagreeing_chains(0, 600, 20, 0.15, 0.0, num_kept=10)
    exact = summarise(draws)
    monkeypatch.setattr(consensus, "_DENSE_CLUSTERS", 2)
    rough = summarise(draws)
    assert rough.expected_loss < 1.01 * exact.expected_loss
    assert adjusted_rand_score(truth, rough.labels) > 0.8 > adjusted_rand_score(truth, draws[0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_keeps_to_pins_that_the_loss_would_break(seed):
    # The free utterances are noise, so one cluster for everything has the least loss.
    rng = np.random.default_rng(seed)
    draws = rng.integers(3, size=(2, 10, 60))
    draws[..., :3] = 0, 1, 1
    pins = np.append([0, 1, 1], np.full(57, FREE))
    assert len(set(summarise(draws).labels[:3])) == 1
    assert oracles.canonical(summarise(draws, pins).labels[:3]) == (0, 1, 1)


def test_confidence_is_the_share_of_draws_that_keep_an_utterance_with_its_cluster():
    draws = np.tile(np.arange(20) // 10, (10, 1))
    draws[:3, 0], draws[:1, 19] = 1, 2
    draws = np.array([np.random.default_rng(i).permutation(3)[z] for i, z in enumerate(draws)])
    found = summarise(draws.reshape(2, 5, 20))
    np.testing.assert_allclose(found.confidence, [0.7, *[1] * 18, 0.9])
    # Doubt between two states of one act does not count, but being alone still does.
    np.testing.assert_allclose(confidence(draws[None], np.zeros(20, int)), [*[1] * 19, 0.9])


@pytest.mark.parametrize(
    "labels", [[0], [0, 0, 0], [0, 1, 2, 3], [5, 5, 0, 9], np.arange(127), np.arange(300) % 127]
)
@pytest.mark.parametrize("shape", [(1, 1), (3, 4)])
def test_draws_that_are_all_alike_are_their_own_summary(labels, shape):
    found = summarise(np.tile(np.array(labels, np.int8), (*shape, 1)))
    assert oracles.canonical(found.labels) == oracles.canonical(labels)
    assert (found.expected_loss, found.ball.radius) == pytest.approx((0, 0), abs=1e-9)
    assert np.all(found.confidence == 1)


def test_memory_follows_the_utterances_and_not_their_square():
    draws = disagreeing_chains(0, 30_000, 10, 0.1, 0.1, num_chains=2, num_kept=4)[1]
    tracemalloc.start()
    summarise(draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000**2 / 8 / 4  # A quarter of one bit for each pair.


def test_the_summary_is_no_finer_than_the_finest_draw():
    """Each of eight groups is halved in five draws of eight, so every halving lowers the loss."""
    groups, halves = np.arange(160) // 20, np.arange(160) // 10 % 2
    draws = np.array([[2 * groups + halves * ((groups - s) % 8 < 5) for s in range(8)]])
    assert summarise(draws).labels.max() + 1 == 13
