import itertools
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import oracles
import pytest
from numpyro import handlers
from numpyro.distributions import biject_to, kl_divergence
from numpyro.infer import Predictive
from numpyro.infer.util import initialize_model, log_density
from scipy import special, stats

from dialact.models import simulate
from dialact.models.batches import cut_batches
from dialact.models.catalogue import MODELS
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.models.log_dirichlet import LogDirichlet, digamma, gammaln, sample_log_gamma
from dialact.models.programs import dpmm, hdp_hmm, mixture

# These functions are tiny and run once, so optimising them is wasted time.
jit = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
KEY = jax.random.key(0)
DATA = replace(
    Dialogues.from_lists([[[0, 0, 2], [1, 3], []], [[0, 4]]], 5),
    views=np.array([0, 0, 1, 1, 1]),
    contexts=np.array([0, 1, 0, 0]),
)
VALUES = {"concentration": 2.0, "smoothing": 1.0, "base": "frequency"}
MIXTURE = MODELS["dpmm"].fixed(**VALUES)
CHAIN = MODELS["hdp-hmm"].fixed(**VALUES, transition_concentration=2.0, stickiness=1.5)
both_programs = pytest.mark.parametrize(("program", "model"), [(dpmm, MIXTURE), (hdp_hmm, CHAIN)])


def draw(program, model, truncation, size, data=DATA):
    predictive = Predictive(program, num_samples=size, parallel=True)
    return jax.device_get(jit(lambda: predictive(KEY, data, model, truncation, observed=False))())


def distance_from_exact(program, model, truncation, exact):
    """Total variation between `exact` and prior draws weighted by their collapsed likelihood."""
    found = dict.fromkeys(exact, 0.0)
    paths, counts = np.unique(
        draw(program, model, truncation, 4000)["clusters"], axis=0, return_counts=True
    )
    for path, count in zip(paths, counts, strict=True):
        found[oracles.canonical(path)] += count
    weights = np.array(
        [n * np.exp(oracles.log_likelihood(model, DATA, z)) for z, n in found.items()]
    )
    return np.abs(weights / weights.sum() - list(exact.values())).sum() / 2


@both_programs
def test_the_partition_posterior_approaches_the_enumerated_one(program, model):
    # The noise is about 0.025 ± 0.006, so each bound fails less than once in 100,000 runs.
    exact = oracles.exact_posterior(model, DATA)
    coarse, fine = (distance_from_exact(program, model, level, exact) for level in (2, 14))
    assert coarse > 0.15
    assert fine < 0.06


@pytest.mark.parametrize(
    "model",
    [
        MODELS["pitman-yor"].fixed(concentration=0.3, smoothing=1.0, discount_prior=(6, 14)),
        MODELS["mfm"].fixed(mean_components=3, weight_concentration=2, smoothing=1.0),
    ],
    ids=lambda model: model.name,
)
def test_the_other_mixtures_programs_approach_their_enumerated_posteriors(model):
    # The bounds are those above. The Dirichlet process stands in for a wrong program.
    exact = oracles.exact_posterior(model, DATA)
    assert distance_from_exact(mixture, model, 30, exact) < 0.06
    assert distance_from_exact(mixture, MIXTURE.fixed(concentration=0.3), 30, exact) > 0.1


def test_the_enumeration_catches_a_program_that_forgets_stickiness():
    exact = oracles.exact_posterior(CHAIN, DATA)
    assert distance_from_exact(hdp_hmm, replace(CHAIN, stickiness=0.0), 14, exact) > 0.1


def test_simulated_words_follow_the_collapsed_likelihood():
    # One chi-squared test, with a false-failure rate of 1e-4.
    one = replace(DATA.select(np.array([True, False])), contexts=np.zeros(3, int))
    model = replace(MIXTURE, concentration=1e-3)
    words = draw(dpmm, model, 2, 4000, one)["words"]
    assert np.all(one.views[words] == one.views[one.tokens])
    prior = np.array(oracles.pseudo_counts(model, one))
    expected = stats.betabinom(3, *prior[:2]).pmf(range(4))
    assert stats.chisquare(np.bincount((words == 0).sum(axis=1)), 4000 * expected).pvalue > 1e-4
    assert simulate.with_words(one, words[0]).counts().sum() == len(one.tokens)


@both_programs
def test_the_marginal_is_the_sum_over_clusters_with_pins_and_power(program, model):
    data, model = replace(DATA, pins=np.array([FREE, 0, FREE, FREE])), replace(model, power=0.5)
    sites = {name: value[0] for name, value in draw(program, model, 3, 1).items()}
    del sites["words"]

    def joint(clusters):
        return log_density(program, (data, model, 3), {}, sites | {"clusters": clusters})[0]

    joints = jit(jax.vmap(joint))(np.array(list(itertools.product(range(3), repeat=4))))
    marginal = jit(lambda: log_density(program, (data, model, 3), {"marginal": True}, sites)[0])
    assert np.isfinite(joints).sum() == 27
    assert marginal() == pytest.approx(special.logsumexp(joints), abs=1e-3)


@pytest.mark.parametrize(("program", "name"), [(dpmm, "dpmm"), (hdp_hmm, "hdp-hmm")])
def test_densities_and_gradients_are_finite_at_the_papers_settings(program, name):
    model = MODELS[name].fixed(concentration=0.1, smoothing=0.01)
    data = Dialogues.from_lists([[[0] * 3000 + [1] * 2000, [], [2]], [[7]]], 50)
    draws = draw(program, model, 30, 20, data)
    del draws["words"], draws["clusters"], draws["log_weights"]

    def density(sites):
        return log_density(program, (data, model, 30), {"marginal": True}, sites)[0]

    results = jit(jax.vmap(jax.value_and_grad(density)))(draws)
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves((draws, results)))


def test_posterior_simulation_uses_the_given_parameters():
    words = jnp.array([[[0, -99.0, -99], [-99, -99, 0]]])
    data = Dialogues.from_lists([[[1, 1]] * 20], 3)
    predictive = Predictive(dpmm, {"log_words": words, "log_breaks": jnp.full((1, 1, 2), -0.6931)})
    drawn = jit(lambda: predictive(KEY, data, MIXTURE, 2, observed=False))()
    np.testing.assert_array_equal(drawn["words"][0], 2 * np.repeat(drawn["clusters"][0], 2))


def test_hyperparameters_with_priors_are_sites():
    shapes = jax.eval_shape(
        lambda: Predictive(hdp_hmm, num_samples=1)(KEY, DATA, MODELS["acts"], observed=False)
    )
    assert shapes["concentration"].shape == shapes["transition_concentration"].shape == (1,)
    assert shapes["smoothing"].shape == (1, 2)
    assert shapes["log_transitions"].shape == (1, 2, 20, 20)


def test_gradient_samplers_see_unconstrained_parameters():
    def start():
        arguments = {"model_args": (DATA, MODELS["hdp-hmm"], 3), "model_kwargs": {"marginal": True}}
        return initialize_model(KEY, hdp_hmm, **arguments).param_info.z

    shapes = jax.eval_shape(start)
    assert shapes["log_transitions"].shape == (2, 3, 2)
    assert shapes["log_words"].shape == (3, 5 - 2)


def test_log_dirichlet_is_the_dirichlet_after_a_change_of_variables():
    concentration, free = jnp.array([0.5, 2.0, 1.0, 3.0]), jnp.array([0.3, -1.0, 2.0])
    transform = biject_to(LogDirichlet(concentration).support)
    value, back = jit(lambda: (transform(free), transform.inv(transform(free))))()
    jacobian = jit(jax.jacfwd(lambda x: jnp.exp(transform(x))[:-1]))(free)
    expected = stats.dirichlet(concentration).logpdf(np.exp(np.float64(value))[:-1])
    density = jit(lambda: LogDirichlet(concentration).log_prob(value))()
    assert density == pytest.approx(expected + np.linalg.slogdet(jacobian)[1], abs=1e-4)
    np.testing.assert_allclose(back, free, atol=1e-5)
    divergence = jit(lambda: kl_divergence(LogDirichlet(concentration), LogDirichlet(np.ones(4))))()
    assert divergence == pytest.approx(-stats.dirichlet(concentration).entropy() - np.log(6), 1e-4)


def test_log_gamma_draws_and_their_gradients_are_right():
    # Four Kolmogorov-Smirnov tests at 1e-4 each. The gradient's bound is over six standard errors.
    shapes = np.array([0.01, 1.0, 7.0, 1e4], np.float32)
    many = np.tile(shapes, (100_000, 1))
    draws, slopes = jit(lambda a: jax.jvp(partial(sample_log_gamma, KEY), [a], [a**0]))(many)
    for shape, column in zip(shapes, np.transpose(draws), strict=True):
        assert stats.kstest(column, stats.loggamma(shape).cdf).pvalue > 1e-4
    np.testing.assert_allclose(np.mean(np.float64(slopes), 0), special.polygamma(1, shapes), 0.025)


def test_the_special_functions_and_their_gradients_are_scipys():
    x = np.logspace(-10, 7, 200, dtype=np.float32)
    found = jit(lambda: [jax.jvp(f, [x], [x**0]) for f in (gammaln, digamma)])()
    x = np.float64(x)
    expected = [special.gammaln(x), special.digamma(x), special.digamma(x), special.polygamma(1, x)]
    np.testing.assert_allclose(np.reshape(found, (4, -1)), expected, rtol=1e-5, atol=2e-6)


def test_minibatches_average_to_the_whole_likelihood():
    data = simulate.separated(np.random.default_rng(0), 2, num_dialogues=5, dialogue_length=5).data
    sites = {"log_words": np.log(np.random.default_rng(1).dirichlet(np.ones(20), 2))}
    sites["log_breaks"] = np.log([[0.3, 0.7]])

    def density(batch, batch_size):
        program = handlers.substitute(dpmm, {"batches": batch})
        options = {"marginal": True, "batch_size": batch_size}
        return log_density(program, (data, MIXTURE, 2), options, sites)[0]

    parts = jit(jax.vmap(lambda batch: density(batch, 7)))(np.arange(4)[:, None])
    whole = jit(lambda: density(jnp.array([0]), None))()
    np.testing.assert_allclose(parts.mean(), whole, 1e-5)


def test_one_long_dialogue_does_not_set_the_size_of_every_batch():
    data = Dialogues.from_lists([[[0]] * 1000, [[1]], [[1, 1]]], 2)
    assert cut_batches(data, 100).starts.shape == (11, 92)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": MODELS["ihmm"]}, "no joint"),
        ({"truncation": 1}, "at least 2"),
        ({"marginal": True, "observed": False}, "needs their clusters"),
        ({"batch_size": 5}, "marginal=True"),
    ],
)
def test_settings_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        hdp_hmm(DATA, **options)
