import pickle
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import oracles
import pytest
from scipy import special
from sklearn.metrics import adjusted_rand_score

from dialact.inference.collapsed import CollapsedGibbs, gibbs, partition, slots
from dialact.inference.collapsed.partition import one_hot
from dialact.inference.collapsed.slots import capacity_for
from dialact.inference.collapsed.sweep import Prior, log_emission
from dialact.inference.kernel import joined
from dialact.inference.streams import draw_keys
from dialact.inference.xla import draw
from dialact.models.catalogue import MODELS
from dialact.models.counts import view_totals
from dialact.models.data import Dialogues
from dialact.models.emission import Evidence, base_measure, log_likelihood
from dialact.models.errors import InputError
from dialact.models.gamma import log_gamma_ratio
from dialact.models.simulate import separated
from dialact.models.transitions import Cells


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


@pytest.mark.parametrize("name", ["mfm", "pitman-yor"])
def test_the_log_joint_of_the_other_mixtures_is_that_of_the_oracle(name):
    model = MODELS[name].fixed(smoothing=0.3, **{"discount": 0.4} if name == "pitman-yor" else {})
    kernel = CollapsedGibbs(model, random_dialogues(np.random.default_rng(1)))
    state, statistics = run(kernel, 3)
    expected = oracles.log_joint(
        state.model.at(smoothing=0.3), kernel.data, kernel.labels(state).tolist()
    )
    assert statistics["log_joint"] == pytest.approx(expected)


def test_the_log_joint_of_the_hmm_is_that_of_the_formulas_in_double_precision():
    kernel = CollapsedGibbs(MODELS["acts"], random_dialogues(np.random.default_rng(1)))
    (partition, model, _), statistics = run(kernel, 3)
    data, weights = kernel.data, np.array(partition.weights, float)
    words = np.array(partition.words)[: data.num_words]
    evidence = Evidence.from_counts(words, view_totals(data.views, words))
    prior = model.smoothing[data.views] * base_measure(model, data)
    expected = model.power * log_likelihood(evidence, prior, data.views).sum()
    expected += model.log_probability(Cells.of(np.array(partition.transitions.outgoing)), weights)
    assert statistics["log_joint"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["crp", "dpmm", "hdp-hmm"])
def test_many_steps_in_a_call_equal_single_steps_while_the_slots_change(name, monkeypatch):
    monkeypatch.setattr(slots, "_CAPACITIES", (3, 8))
    monkeypatch.setattr(slots, "_SPARE_SLOTS", 0)
    monkeypatch.setattr(gibbs, "_SMALL_CORPUS", 0)
    data = Dialogues.from_lists([[[0, 0, 1], [2], [0, 1, 1, 0, 2], []], [[2, 2], [1]]], 3)
    kernel, rng = CollapsedGibbs(MODELS[name].fixed(concentration=1), data), np.random.default_rng
    keys = draw_keys(rng(0), 60)
    last, together, partitions = kernel.steps(keys, kernel.init(rng(0), 0), 0)
    state, traces, capacities = kernel.init(rng(0), 0), [], set()
    for number, key in enumerate(keys):
        state, trace, _ = kernel.steps(key[None], kernel.restore(kernel.snapshot(state)), number)
        traces.append(trace)
        assert oracles.canonical(partitions[number]) == oracles.canonical(kernel.labels(state))
        capacities.add(state.partition.capacity)
    assert capacities == {3, 8}
    np.testing.assert_equal(joined(traces), together)
    np.testing.assert_equal(kernel.snapshot(state), kernel.snapshot(last))


def test_a_cluster_can_recover_late_in_a_long_utterance():
    """The first 2,000 tokens put cluster 1 thousands of nats behind, and the rest ahead."""
    data = Dialogues.from_lists([[[0] * 900, [1] * 9000, [0] * 2000 + [1] * 3000]], 2)
    model = MODELS["dpmm"].fixed(smoothing=0.01)
    kernel = CollapsedGibbs(model, data)
    snapshot = kernel.snapshot(kernel.init(np.random.default_rng(0), 0))
    state = kernel.restore(snapshot | {"labels": np.array([0, 1, 1])})
    layout, rows = kernel._layout
    prior = Prior(None, rows.pseudo_counts(jnp.full(8, 0.01)), 1.0)
    arguments = one_hot(1, state.partition.capacity), layout, 2, prior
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
    for clusters in range(16, 3000):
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


def test_a_ratio_of_gamma_functions_is_precise_at_any_count():
    counts, (new, old) = np.append(0, np.logspace(0, 7, 30)), (1e-4, 0.7)
    found = log_gamma_ratio(*(np.float32(x) for x in (counts + new, counts + old, new - old)))
    expected = special.gammaln(counts + new) - special.gammaln(counts + old)
    np.testing.assert_allclose(found, expected, atol=2e-5)


def test_moves_alone_split_a_large_cluster_of_two_similar_halves():
    truth = separated(np.random.default_rng(0), 2, words_per_cluster=100, overlap=0.5)
    model, rng = MODELS["dpmm"].fixed(concentration=1, smoothing=0.1), np.random.default_rng(0)
    kernel = CollapsedGibbs(model, truth.data, reseats=False)
    state = kernel.run(rng, kernel.start_at(0 * truth.labels), 30)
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
