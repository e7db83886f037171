from dataclasses import replace

import numpy as np
import pytest
from made_up_draws import CASES, draws_of
from scipy.special import gammaln

from dialact.evaluation.convergence.diagnosis import diagnose
from dialact.evaluation.prior import prior_num_clusters, sensitivity
from dialact.models.catalogue import MODELS, GammaPrior
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

MODEL = replace(MODELS["dpmm"].fixed(smoothing=1.0), concentration_prior=GammaPrior(2.0, 1.0))
SIZE = 50
GRID = np.linspace(1e-3, 60, 6000)


def expected_clusters(prior):
    """The mean number of tables of a Chinese restaurant, by quadrature over its concentration."""
    density = np.exp((prior.shape - 1) * np.log(GRID) - prior.rate * GRID - gammaln(prior.shape))
    return np.average((GRID[:, None] / (GRID[:, None] + np.arange(SIZE))).sum(1), weights=density)


def prior_draws():
    """Exact draws for data that say nothing, where the posterior is the prior."""
    rng = np.random.default_rng(0)
    alpha = rng.gamma(2.0, size=(4, 2000, 1))
    counts = (rng.random((4, 2000, SIZE)) < alpha / (alpha + np.arange(SIZE))).sum(-1)
    return draws_of(counts, concentration=alpha[..., 0])


def test_the_prior_number_of_clusters_has_the_restaurants_mean():
    # Four standard errors: a false failure once in 16,000 seeds.
    counts = prior_num_clusters(MODEL, Dialogues.from_counts(np.ones((SIZE, 1))), 2000)
    error = counts.std() / np.sqrt(len(counts))
    assert counts.mean() == pytest.approx(
        expected_clusters(MODEL.concentration_prior), abs=4 * error
    )


def test_reweighting_gives_the_answer_under_the_other_prior():
    # The shifts are 1.0 or more, and the tolerance is over four standard errors (1 in 10,000).
    draws = prior_draws()
    for row in sensitivity(draws, MODEL, diagnose(draws, MODEL), (0.5, 1.25)):
        truth = expected_clusters(GammaPrior(2.0, 2.0 / row.prior_mean))
        assert row.reliable
        assert row.num_clusters == pytest.approx(truth, abs=0.3)


def test_a_prior_far_from_the_draws_is_flagged():
    draws = prior_draws()
    (row,) = sensitivity(draws, MODEL, diagnose(draws, MODEL), (100,))
    assert abs(row.num_clusters - expected_clusters(GammaPrior(2.0, 0.01))) > 5
    assert not row.reliable


def test_chains_that_disagree_are_never_reliable():
    draws = prior_draws()
    draws.trace["log_joint"][0] += 50
    assert not any(row.reliable for row in sensitivity(draws, MODEL, diagnose(draws, MODEL)))


@pytest.mark.parametrize("status", ["given", "variational", "too_short", "runaway", "converged"])
def test_runs_with_nothing_to_reweight_are_refused(status):
    draws, model, options = CASES[status]
    with pytest.raises(InputError):
        sensitivity(draws, model, diagnose(draws, model, **options))
