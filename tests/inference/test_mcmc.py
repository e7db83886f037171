import arviz_base
import jax
import numpy as np
import oracles
import pytest
from numpyro.infer import MCMC

from dialact.inference.mcmc import GibbsKernel
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues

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
