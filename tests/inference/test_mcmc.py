from dataclasses import replace

import arviz_base
import jax
import numpy as np
import oracles
import pytest
from numpyro.infer import MCMC, Predictive

from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.decoding import as_sites
from dialact.inference.mcmc import GibbsKernel
from dialact.models import programs
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.simulate import separated

DATA = Dialogues.from_lists([[[0, 0, 1], [2], [0, 1, 1, 0, 2], []], [[2, 2], [1]]], 3)


def run(kernel, **options):
    mcmc = MCMC(kernel, **{"num_warmup": 2, "num_samples": 5, "progress_bar": False} | options)
    mcmc.run(jax.random.key(0))
    return mcmc


@pytest.mark.parametrize(
    ("name", "chain_method"),
    [
        ("crp", "sequential"),
        ("ihmm", "vectorized"),
        ("dpmm", "vectorized"),
        ("hdp-hmm", "sequential"),
    ],
)
def test_every_kernel_runs_under_mcmc_and_into_arviz(name, chain_method):
    mcmc = run(GibbsKernel(MODELS[name], DATA), num_chains=2, chain_method=chain_method)
    posterior = arviz_base.from_numpyro(mcmc).posterior
    assert posterior["num_clusters"].shape == (2, 5)
    counted = [[len(set(draw)) for draw in chain] for chain in posterior["labels"].values]
    assert posterior["num_clusters"].values.tolist() == counted


def test_draws_under_mcmc_follow_the_posterior():
    """A correct kernel fails with probability about 1e-4."""
    model = MODELS["hdp-hmm"].fixed(concentration=1.3, transition_concentration=0.8, smoothing=0.4)
    mcmc = run(GibbsKernel(model, DATA), num_warmup=20, num_samples=1000, thinning=2)
    labels = np.asarray(mcmc.get_samples()["labels"])
    assert oracles.goodness_of_fit(labels, oracles.exact_posterior(model, DATA)) > 1e-4


def test_clusters_outgrow_the_first_capacity_under_mcmc():
    data = Dialogues.from_lists([[[word] * 8 for word in range(120)]], 120)
    mcmc = run(GibbsKernel(MODELS["crp"], data, keep_labels=False))
    assert "labels" not in mcmc.get_samples()
    assert mcmc.get_samples()["num_clusters"].tolist() == [120] * 5


@pytest.mark.parametrize("chain_method", ["sequential", "vectorized"])
def test_chains_start_where_they_are_told_to(chain_method):
    """Each utterance is far too long to leave a cluster of its like, or to join any other."""
    data = Dialogues.from_lists([[[0] * 50, [1] * 50] * 3], 2)
    kernel = GibbsKernel(MODELS["crp"].fixed(concentration=1e-20), data)
    options = {"num_warmup": 0, "num_samples": 1, "num_chains": 2, "progress_bar": False}
    mcmc = MCMC(kernel, chain_method=chain_method, **options)
    starts = np.array([[0, 1, 0, 1, 0, 1], [7, 2, 7, 2, 7, 2]])
    mcmc.run(jax.random.key(0), init_params={"labels": starts})
    assert mcmc.get_samples()["labels"].tolist() == [[0, 1] * 3, [1, 0] * 3]


def test_a_hyperparameter_starts_where_it_is_told_to():
    mcmc = MCMC(GibbsKernel(MODELS["dpmm"], DATA), num_warmup=0, num_samples=1, progress_bar=False)
    mcmc.run(
        jax.random.key(0), init_params={"smoothing": 1e-5}, extra_fields=["info.acceptance_split"]
    )
    assert mcmc.get_samples()["smoothing"] < 1e-2
    assert 0 <= mcmc.get_extra_fields()["info.acceptance_split"] <= 1


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ([DATA], {}, "only a key"),
        ([], {"observed": False}, "only a key"),
        ([], {"init_params": {"clusters": np.zeros(6)}}, "not clusters"),
        ([], {"init_params": {"labels": np.zeros(2)}}, "6 rows"),
    ],
)
def test_what_the_kernel_cannot_use_is_refused(arguments, keywords, message):
    mcmc = MCMC(GibbsKernel(MODELS["dpmm"], DATA), num_warmup=0, num_samples=1)
    with pytest.raises(InputError, match=message):
        mcmc.run(jax.random.key(0), *arguments, **keywords)


def test_no_two_chains_share_a_start(monkeypatch):
    starts, start_at = [], CollapsedGibbs.start_at

    def recorded(kernel, labels):
        starts.append(oracles.canonical(labels))
        return start_at(kernel, labels)

    monkeypatch.setattr(CollapsedGibbs, "start_at", recorded)
    data = separated(np.random.default_rng(0), 3, num_dialogues=5).data
    run(GibbsKernel(MODELS["dpmm"], data), num_chains=12, chain_method="vectorized")
    assert len(set(starts)) == len(starts) > 12


@pytest.mark.parametrize("num_views", [1, 2])
def test_gibbs_draws_go_into_predictive(num_views):
    model, truth = (
        MODELS["dpmm"],
        separated(np.random.default_rng(0), 2, overlap=0, num_dialogues=3),
    )
    data = replace(truth.data, views=np.arange(20) // (20 // num_views))
    samples = run(GibbsKernel(model, data), num_warmup=30).get_samples()

    def replicate(samples):
        predictive = Predictive(programs.dpmm, samples, parallel=True)
        return jax.jit(lambda: predictive(jax.random.key(0), data, model, 8, observed=False))()

    assert replicate(samples)["words"].shape == (5, len(data.tokens))
    words = replicate(as_sites(model, data, samples, 8))["words"]
    assert np.mean(words // 10 == data.tokens // 10) > 0.95
