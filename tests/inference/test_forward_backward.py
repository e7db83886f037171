"""Forward-backward against a sum over every path, and its packing and sharding."""

import itertools
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from jax import lax
from scipy import stats
from scipy.special import logsumexp
from truncated_oracle import VIEWS

from dialact.inference.hmm import packing, sharding
from dialact.inference.hmm.parameters import Counts, Parameters
from dialact.inference.hmm.sharding import ShardedData
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues

STATES = 3
PINNED = replace(VIEWS, pins=np.array([-1, 1, -1, -1, 0], np.int32))


def random_parameters(data, sequential, seed=0):
    rng = np.random.default_rng(seed)
    num_rows = 1 + sequential * data.num_contexts * STATES
    logs = rng.normal(size=(data.num_words, STATES)), rng.normal(size=(num_rows, STATES))
    return Parameters(*logs, np.array([2, 0])[: data.pins.max() + 1])


def every_path(data, sequential, parameters):
    model, paths = MODELS["hdp-hmm" if sequential else "dpmm"], {}
    pinned = data.pins >= 0
    for z in itertools.product(range(STATES), repeat=data.num_utterances):
        if np.array_equal(np.array(z)[pinned], parameters.pin_states[data.pins[pinned]]):
            paths[z] = Counts.of(model, data, np.array(z), STATES)
    logs = np.array([sum(map(np.vdot, counts, parameters)) for counts in paths.values()])
    return paths, np.exp(logs - logsumexp(logs)), logsumexp(logs)


@pytest.mark.parametrize("sequential", [False, True])
@pytest.mark.parametrize("data", [VIEWS, PINNED])
def test_marginals_and_counts_equal_the_sum_over_paths(data, sequential):
    sharded = ShardedData(data, sequential, STATES)
    for seed in range(5):
        parameters = random_parameters(data, sequential, seed)
        paths, probabilities, log_total = every_path(data, sequential, parameters)
        counts, log_normaliser = sharded.expected_counts(parameters)
        assert log_normaliser == pytest.approx(log_total, abs=1e-4)
        assert sharded.log_likelihoods(parameters).sum() == pytest.approx(log_total, abs=1e-4)
        for found, by_path in zip(counts, zip(*paths.values(), strict=True), strict=True):
            np.testing.assert_allclose(found, np.tensordot(probabilities, by_path, 1), atol=1e-5)
        marginals = np.tensordot(probabilities, np.eye(STATES)[list(paths)], 1)
        np.testing.assert_allclose(sharded.marginals(parameters), marginals, atol=1e-5)


@pytest.mark.parametrize("sequential", [False, True])
def test_sampled_paths_follow_their_posterior(sequential):
    """Fails by chance with probability 1e-4."""
    parameters, rng = random_parameters(PINNED, sequential), np.random.default_rng(0)
    parameters = parameters._replace(log_words=parameters.log_words / 4)
    paths, probabilities, _ = every_path(PINNED, sequential, parameters)
    sharded = ShardedData(PINNED, sequential, STATES)
    seen = Counter(tuple(sharded.sample(rng, parameters)) for _ in range(1500))
    assert set(seen) <= set(paths)
    assert stats.chisquare([seen[z] for z in paths], 1500 * probabilities).pvalue > 1e-4


@pytest.mark.parametrize("num_states", [3, 1000])
def test_the_code_for_a_gpu_agrees_with_that_for_a_cpu(num_states, monkeypatch):
    def results():
        sharded = ShardedData(data, True, num_states)
        (words, transitions), total = sharded.expected_counts(parameters)
        return words, transitions, total, sharded.sample(np.random.default_rng(0), parameters)

    rng = np.random.default_rng(0)
    data = uneven(rng, [9, 4, 12, 5])
    logs = (
        rng.normal(size=(data.num_words, num_states)),
        rng.normal(size=(num_states + 1, num_states)),
    )
    parameters = Parameters(*logs, np.zeros(0, int))
    on_a_cpu = results()
    monkeypatch.setattr(lax, "platform_dependent", lambda *given, cpu, default: default(*given))
    monkeypatch.setattr(sharding, "_sharded", sharding._sharded.__wrapped__)
    monkeypatch.setattr(sharding, "pack", lambda data, *_: packing.pack(data, 1, 16, 4))
    for found, expected in zip(results(), on_a_cpu, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


def test_a_turn_of_5000_words_reaches_a_state_that_no_transition_favours():
    data = Dialogues.from_lists([[[0] * 5000, [1] * 5000, [0]]], 2)
    log_words = np.log([[0.99, 0.01, 0.5], [0.01, 0.99, 0.5]])
    log_transitions = np.where(np.vstack([[1, 0, 0], np.eye(3)]), 0, -np.inf)
    parameters = Parameters(log_words, log_transitions, np.zeros(0, int))
    marginals = ShardedData(data, True, STATES).marginals(parameters)
    np.testing.assert_allclose(marginals, np.eye(3)[[0, 1, 1]], atol=1e-6)


def uneven(rng, lengths):
    return Dialogues.from_counts(rng.poisson(0.7, (sum(lengths), 4)), lengths)


@pytest.mark.parametrize("seed", range(20))
def test_packing_keeps_every_token_and_every_dialogue_whole(seed):
    rng = np.random.default_rng(seed)
    data = uneven(rng, 1 + (rng.pareto(0.8, rng.integers(1, 60)) * 3).astype(int).clip(max=500))
    blocks, places = packing.pack(data, int(rng.integers(1, 4)), 16, 4)
    counts = np.zeros((sum(block.entries.size for block in blocks), data.num_words), int)
    strides, first = np.zeros(len(counts), int), 0
    for block in blocks:
        for entries, _, words, slots, size in zip(*block, strict=True):
            np.add.at(counts, (first + slots[:size], words[:size]), 1)
            strides[first : first + entries.size] = entries.shape[1]
            first += entries.size
    entries = np.concatenate([block.entries.ravel() for block in blocks])
    assert np.sum(entries != packing.PADDING) == data.num_utterances
    np.testing.assert_array_equal(entries[places] == 0, data.starts)
    np.testing.assert_array_equal(counts[places], data.counts().toarray())
    following = ~data.starts[1:]
    np.testing.assert_array_equal(np.diff(places)[following], strides[places[1:]][following])


def test_one_very_long_dialogue_does_not_pad_the_short_ones():
    data = uneven(np.random.default_rng(0), [30_000] + [10] * 3000)
    blocks, _ = packing.pack(data, 1, 512, 8)
    assert sum(block.entries.size for block in blocks) < 1.2 * data.num_utterances


def test_corpora_of_different_sizes_share_one_shape():
    rng = np.random.default_rng(0)
    corpora = [uneven(rng, rng.integers(1, 400, size)) for size in (20, 33, 300)]
    blocks = [block for data in corpora for block in packing.pack(data, 1, 512, 8)[0]]
    assert len({tuple(array.shape for array in block) for block in blocks}) == 1


SHARDED = """
import jax
import numpy as np
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.driver import run_chains
from dialact.inference.hmm.sharding import ShardedData
from dialact.inference.predict import posterior_mean
from dialact.inference.truncated.variational import fit_variational
from dialact.models.catalogue import MODELS
from dialact.models.simulate import separated

model, rng = MODELS["hdp-hmm"], np.random.default_rng
data, labels, _ = separated(rng(0), 4, sequential=True, num_dialogues=70)
mean = posterior_mean(model, data, labels, {})
mean = mean._replace(log_words=mean.log_words / 10)
alone, shared = ShardedData(data, True, 5, jax.devices()[:1]), ShardedData(data, True, 5)
shards = shared._blocks[0].num_tokens.addressable_shards
assert len({shard.device for shard in shards}) == 3
assert all(0 < shard.data[0] < len(data.tokens) / 2 for shard in shards)
(one, one_total), (three, three_total) = alone.expected_counts(mean), shared.expected_counts(mean)
np.testing.assert_allclose(one_total, three_total, rtol=1e-6)
np.testing.assert_allclose(one.words, three.words, rtol=1e-4)
np.testing.assert_allclose(one.transitions, three.transitions, rtol=1e-4, atol=1e-6)
np.testing.assert_array_equal(alone.sample(rng(1), mean), shared.sample(rng(1), mean))
for draws in (
    run_chains(BlockedGibbs(model, data, 8), num_chains=2, num_sweeps=20, executor=2),
    fit_variational(model, data, 8, num_restarts=2, executor=2).draws,
):
    assert np.median(draws.trace["num_clusters_99"]) == 4
"""


def test_three_devices_share_the_dialogues_and_agree_with_one():
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "3", "JAX_PLATFORMS": "cpu"}
    result = subprocess.run(
        [sys.executable, "-c", SHARDED], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
