import pickle
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import oracles
import pytest
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score

from dialact.inference.collapsed import CollapsedGibbs, partition
from dialact.inference.collapsed.moves.shares import log_gamma_ratio
from dialact.inference.collapsed.partition import one_hot
from dialact.inference.collapsed.slots import capacity_for
from dialact.inference.collapsed.sweep import log_emission
from dialact.inference.xla import draw, uniform_at
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.simulate import separated


def random_dialogues(rng):
    sizes = [rng.integers(0, 12, rng.integers(1, 9)) for _ in range(8)]
    data = Dialogues.from_lists([[rng.integers(9, size=n) for n in size] for size in sizes], 9)
    contexts = rng.integers(2, size=data.num_utterances, dtype=np.int32)
    return replace(data, contexts=contexts, views=np.repeat(np.arange(3, dtype=np.int32), 3))


def run(kernel, num_sweeps, seed=0, state=None):
    rng = np.random.default_rng(seed)
    state = state or kernel.init(rng, 0)
    for number in range(num_sweeps):
        state, statistics = kernel.step(rng, state, number)
    return state, statistics


@pytest.mark.parametrize("name", MODELS)
def test_counts_kept_by_moves_equal_counts_from_scratch(name):
    for seed in range(10):
        kernel = CollapsedGibbs(MODELS[name], random_dialogues(np.random.default_rng(seed)))
        state, _ = run(kernel, 8, seed)
        recounted = kernel.restore(kernel.snapshot(state))
        jax.tree.map(np.testing.assert_array_equal, state.partition, recounted.partition)


@pytest.mark.parametrize("name", ["crp", "acts"])
def test_a_pickled_kernel_carries_a_snapshot_on_to_the_same_draws(name):
    kernel = CollapsedGibbs(MODELS[name], random_dialogues(np.random.default_rng(0)))
    state, _ = run(kernel, 3)
    copy = pickle.loads(pickle.dumps(kernel))
    resumed, _ = run(copy, 5, state=copy.restore(kernel.snapshot(state)))
    unbroken, _ = run(kernel, 5, state=state)
    np.testing.assert_equal(copy.snapshot(resumed), kernel.snapshot(unbroken))


@pytest.mark.parametrize("base", ["uniform", "frequency"])
def test_the_log_joint_of_the_mixture_is_that_of_the_oracle(base):
    model = replace(MODELS["dpmm"], base=base, power=0.7).fixed(concentration=2, smoothing=0.3)
    kernel = CollapsedGibbs(model, random_dialogues(np.random.default_rng(1)))
    state, statistics = run(kernel, 3)
    expected = oracles.log_joint(model, kernel.data, kernel.labels(state).tolist())
    assert statistics["log_joint"] == pytest.approx(expected)


def test_a_cluster_can_recover_late_in_a_long_utterance():
    """The first 2,000 tokens put cluster 1 thousands of nats behind, and the rest ahead."""
    data = Dialogues.from_lists([[[0] * 900, [1] * 9000, [0] * 2000 + [1] * 3000]], 2)
    model = MODELS["dpmm"].fixed(smoothing=0.01)
    kernel = CollapsedGibbs(model, data)
    snapshot = kernel.snapshot(kernel.init(np.random.default_rng(0), 0))
    state = kernel.restore(snapshot | {"labels": np.array([0, 1, 1])})
    arguments = (
        one_hot(1, state.partition.capacity),
        kernel._layout,
        2,
        kernel._prior(state.model, 48),
    )
    found = log_emission(state.partition.words, *arguments)[:3]
    expected = np.array([oracles.log_likelihood(model, data, [0, 1, k]) for k in range(3)])
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=0.02)


def test_long_turns_do_not_collapse_into_one_cluster():
    rng = np.random.default_rng(0)
    turns = [rng.integers(50, size=5000) + 50 * (k % 3) for k in range(9)]
    kernel = CollapsedGibbs(MODELS["crp"], Dialogues.from_lists([turns], 150))
    assert oracles.canonical(kernel.labels(run(kernel, 2)[0])) == (0, 1, 2) * 3


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
@pytest.mark.parametrize("start", [1, 100])
def test_separated_clusters_are_found_from_few_and_from_many(name, start):
    truth = separated(np.random.default_rng(0), 5, sequential=name == "hdp-hmm", num_dialogues=40)
    kernel = CollapsedGibbs(MODELS[name], truth.data, initial_clusters=start)
    assert adjusted_rand_score(truth.labels, kernel.labels(run(kernel, 100)[0])) > 0.95


def test_a_runaway_past_the_limit_is_refused_aloud(monkeypatch):
    monkeypatch.setattr(partition, "MAX_STATES", 48)
    data = Dialogues.from_lists([[[word] * 8 for word in range(120)]], 120)
    with pytest.raises(InputError, match="running away"):
        run(CollapsedGibbs(MODELS["ihmm"], data), 1)


def test_capacity_always_leaves_a_slot_free_and_wastes_under_half():
    for clusters in range(12, 3000):
        assert clusters < capacity_for(clusters) <= 2 * clusters


def test_a_draw_never_lands_on_a_weight_of_zero():
    rng = np.random.default_rng(0)
    weights = (rng.random(96) * (rng.random(96) < 0.3)).astype(np.float32)
    uniforms = np.linspace(0, 1, 20_001, dtype=np.float32)
    drawn = jax.jit(lambda: jax.lax.map(lambda uniform: draw(weights, uniform), uniforms))()
    assert weights[drawn].all()
    np.testing.assert_allclose(
        np.bincount(drawn, minlength=96) / 20_001, weights / weights.sum(), atol=2e-4
    )


def test_the_moves_uniforms_are_even_and_unrelated_within_and_between_streams():
    """Four chi-squared tests, with a false-failure rate of 1e-4 each."""
    key, index = np.array([12345, 678], np.uint32), np.arange(2**17)
    first, second = (np.asarray(uniform_at(jnp.asarray(key + shift), index)) for shift in (0, 1))
    for other in (np.roll(first, 1), np.roll(first, 500), second, np.roll(second, 1)):
        cells = np.histogram2d(first, other, 32, [(0, 1), (0, 1)])[0]
        assert stats.chisquare(cells.ravel()).pvalue > 1e-4


def test_a_ratio_of_gamma_functions_is_precise_at_any_count():
    counts, (new, old) = np.append(0, np.logspace(0, 7, 30)), (1e-4, 0.7)
    found = log_gamma_ratio(*(np.float32(x) for x in (counts + new, counts + old, new - old)))
    expected = special.gammaln(counts + new) - special.gammaln(counts + old)
    np.testing.assert_allclose(found, expected, atol=2e-5)


def test_moves_alone_split_a_large_cluster_of_two_similar_halves():
    truth = separated(np.random.default_rng(0), 2, words_per_cluster=100, overlap=0.5)
    kernel, rng = CollapsedGibbs(MODELS["dpmm"], truth.data), np.random.default_rng(0)
    state = kernel.start_at(0 * truth.labels)
    for _ in range(30):
        state, _ = kernel.split_and_merge(rng, state)
    assert adjusted_rand_score(truth.labels, kernel.labels(state)) > 0.55


def test_counting_in_integers_gives_the_same_draws(monkeypatch):
    kernel = CollapsedGibbs(MODELS["dpmm"], random_dialogues(np.random.default_rng(0)))
    in_floats = kernel.labels(run(kernel, 5)[0])
    monkeypatch.setattr("dialact.inference.collapsed.layout.EXACT_FLOATS", 10)
    state, _ = run(kernel, 5)
    assert state.partition.words.dtype == np.int32
    np.testing.assert_array_equal(kernel.labels(state), in_floats)


def test_the_kernel_gives_the_same_draws_in_double_precision_mode():
    kernel = CollapsedGibbs(MODELS["acts"], random_dialogues(np.random.default_rng(0)))
    single = kernel.labels(run(kernel, 3)[0])
    with jax.enable_x64():
        np.testing.assert_array_equal(kernel.labels(run(kernel, 3)[0]), single)
