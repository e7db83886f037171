from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import SVI, TraceMeanField_ELBO
from numpyro.optim import Adam
from sklearn.metrics import adjusted_rand_score

from dialact.inference.guide import centre_of, conjugate_guide
from dialact.inference.truncated import svi
from dialact.inference.truncated.level import truncation_binds
from dialact.inference.truncated.target import TruncatedModel
from dialact.models.catalogue import MODELS
from dialact.models.data import FREE
from dialact.models.errors import InputError
from dialact.models.programs import log_dirichlet
from dialact.models.simulate import separated


def test_the_guide_learns_the_exact_posterior_of_a_conjugate_program():
    # Each tolerance is over four standard deviations across seeds: one false failure in 5,000.
    prior, counts = np.full(5, 0.01), np.array([30.0, 10, 0, 5, 15])

    def program():
        log_p = log_dirichlet("log_p", jnp.array(prior), (3, 2))
        rate = numpyro.sample("rate", dist.LogNormal(0, 1))
        numpyro.factor("words", counts @ log_p)
        numpyro.sample("seen", dist.Normal(jnp.log(rate), 0.5), obs=2.0)

    guide = conjugate_guide(program, {"log_p": 1.0})
    optimiser = Adam(lambda step: 0.1 * 0.01 ** (step / 10_000))
    fitter = SVI(program, guide, optimiser, TraceMeanField_ELBO())

    @partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
    def fit(key):
        state = jax.lax.fori_loop(0, 10_000, lambda _, s: fitter.update(s)[0], fitter.init(key))
        return fitter.get_params(state), centre_of(guide, fitter.get_params(state))

    learned, centre = fit(jax.random.key(0))
    np.testing.assert_allclose(np.exp(learned["log_p_log_counts"]), counts, rtol=0.12, atol=0.02)
    assert np.exp(learned["rate_log_scale"]) == pytest.approx(0.2**0.5, rel=0.1)
    np.testing.assert_allclose(np.exp(centre["log_p"]), [0.75, 0.25, 0, 0.25, 0.75], atol=0.02)
    assert np.log(centre["rate"]) == pytest.approx(1.6, abs=0.07)


@pytest.mark.parametrize("name", ["dpmm", "hdp-hmm"])
def test_the_steps_alone_find_separated_clusters_at_the_papers_smoothing(name, monkeypatch):
    unoptimised = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
    monkeypatch.setattr(svi, "quick_jit", unoptimised)
    model = MODELS[name].fixed(concentration=0.1, smoothing=0.01)
    rng = np.random.default_rng(0)
    data, labels, _ = separated(rng, 4, sequential=model.sequential, num_dialogues=30)
    # A start that barely leans the right way, so that coordinate ascent cannot do the work.
    leaning = 5 * rng.uniform(0.5, 1.5, (6, 40)) + np.eye(6, 4).repeat(10, axis=1)
    leaning[4:] = 0
    start = {"log_words": leaning, "log_breaks": 1.0, "log_start": 1.0, "log_transitions": 1.0}
    monkeypatch.setattr(svi, "_start", lambda *_: start)
    fitted = svi.fit_svi(model, data, 6, num_steps=300, batch_size=128)
    assert np.isfinite(fitted.losses).all()
    assert all(np.isfinite(trace).all() for trace in fitted.draws.trace.values())
    assert adjusted_rand_score(labels, fitted.draws.partitions[0, 0]) > 0.95
    sites = {"log_words": np.log(leaning[:4] / leaning[:4].sum(axis=1, keepdims=True))}
    sites["log_weights"] = np.log(np.full(4, 0.25))
    at_start = svi.draws_given(rng, TruncatedModel(MODELS["dpmm"], data, 4), sites)
    assert adjusted_rand_score(labels, at_start.partitions[0, 0]) < 0.3


def test_a_start_from_a_sample_has_every_pin_on_its_own_stick_and_the_corpus_counts(monkeypatch):
    monkeypatch.setattr("dialact.inference.truncated.start.MAX_UTTERANCES", 200)
    data, labels, _ = separated(np.random.default_rng(0), 4, sequential=True, num_dialogues=40)
    pins, contexts = np.full(800, FREE), np.arange(800) // 799
    pins[[np.flatnonzero(labels == 3)[0], np.flatnonzero(labels == 1)[-1]]] = 0, 1
    target = TruncatedModel(MODELS["hdp-hmm"], replace(data, pins=pins, contexts=contexts), 8)
    start = svi._start(np.random.default_rng(0), target, 120)
    assert (start["log_words"][:2].argmax(axis=1) // 10).tolist() == [3, 1]
    assert start["log_transitions"].shape == (2, 8, 8)
    assert start["log_start"].sum() + start["log_transitions"].sum() == pytest.approx(800, abs=0.1)


def test_a_few_steps_do_not_make_an_ample_level_bind():
    data = separated(np.random.default_rng(0), 4, sequential=True, num_dialogues=30).data
    assert not truncation_binds(svi.fit_svi(MODELS["hdp-hmm"], data, 24, num_steps=3).draws, 24)


def test_no_steps_are_refused():
    with pytest.raises(InputError, match="at least one step"):
        svi.fit_svi(MODELS["dpmm"], separated(np.random.default_rng(0), 2).data, num_steps=0)
