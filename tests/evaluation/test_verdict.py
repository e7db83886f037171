import json

import numpy as np
import pytest
from arviz_stats import ess, rhat
from made_up_draws import CASES, draws_of, noise

from dialact.evaluation.convergence.agreement import ActAgreement, act_agreement, matched_share
from dialact.evaluation.convergence.diagnosis import diagnose
from dialact.evaluation.convergence.diagnostics import assess
from dialact.evaluation.datatree import to_datatree
from dialact.models.catalogue import MODELS
from dialact.models.simulate import separated

DPMM = MODELS["dpmm"]


@pytest.mark.parametrize("status", CASES)
def test_each_kind_of_run_gets_its_verdict(status):
    draws, model, options = CASES[status]
    diagnosis = diagnose(draws, model, **options)
    assert diagnosis.status == status
    assert (diagnosis.interval is not None) == (status in ("converged", "constant", "imprecise"))
    assert (diagnosis.trust == "good") == (status in ("converged", "constant"))
    assert bool(diagnosis.advice) == (diagnosis.trust != "good")
    assert ("no posterior interval" in diagnosis.count) == (
        diagnosis.interval is None and status != "approximate"
    )
    assert (diagnosis.approximate is not None) == (status == "approximate")
    assert json.loads(json.dumps(diagnosis.to_dict(), allow_nan=False))["status"] == status
    assert not {"None", "nan", "{"} & set(str(diagnosis).split())


def test_the_interval_holds_the_central_95_percent():
    counts = np.repeat([3, 4, 5, 6, 7], [16, 84, 600, 84, 16])
    draws = draws_of(np.random.default_rng(0).permutation(counts).reshape(4, -1))
    diagnosis = diagnose(draws, DPMM)
    assert (diagnosis.median, diagnosis.interval, diagnosis.span) == (5, (4, 6), (3, 7))


def test_chains_that_are_apart_never_give_an_interval():
    rng = np.random.default_rng(1)
    for _ in range(20):
        num_chains, num_draws = rng.integers(2, 6), rng.integers(1, 80)
        counts = 5 + rng.integers(rng.integers(1, 4), size=(num_chains, num_draws))
        counts[0] += 3
        assert diagnose(draws_of(counts), DPMM).interval is None


def test_the_warm_up_is_left_out():
    counts = np.hstack([np.arange(50, 250).reshape(4, 50), np.full((4, 100), 7)])
    assert diagnose(draws_of(counts, num_warmup=50), DPMM).interval == (7, 7)


@pytest.mark.parametrize("model", [MODELS["crp"], MODELS["ihmm"], None])
def test_the_papers_rules_have_no_posterior_interval(model):
    diagnosis = diagnose(CASES["converged"][0], model, method="gibbs" if model else "crook")
    assert (diagnosis.status, diagnosis.interval) == ("converged", None)
    assert "no exact posterior" in str(diagnosis)


def test_a_tempered_posterior_is_called_one():
    assert "tempered posterior interval" in diagnose(CASES["converged"][0], MODELS["acts"]).count


def test_an_interrupted_run_is_told_to_resume():
    diagnosis = diagnose(CASES["too_short"][0], DPMM, interrupted=True)
    assert "interrupted" in diagnosis.caveats[0]
    assert "Resume" in diagnosis.advice[0]


def test_drifting_chains_are_told_apart_from_chains_that_have_levelled_off():
    closing = np.linspace([10, 10, 50, 50], [25, 25, 35, 35], 200).T.round() + (noise() > 0)
    assert "drifting" in str(diagnose(draws_of(closing), DPMM))
    near = (2 * noise()).round() + 10 + np.arange(4)[:, None]
    assert "close, so" in str(diagnose(draws_of(near), DPMM))
    assert "levelled off" in str(diagnose(CASES["disagree"][0], DPMM))


def test_chains_can_share_a_grouping_without_sharing_a_number():
    counts = CASES["disagree"][0].trace["num_clusters"]
    shuffled = np.random.default_rng(0).integers(5, size=(4, 1, 300)).repeat(3, axis=1)
    same, different = (diagnose(draws_of(counts, p), DPMM) for p in (None, shuffled))
    assert (same.grouping, same.trust) == ("reproducible", "caution")
    assert (different.grouping, different.trust) == ("unstable", "poor")
    assert different.agreement.distance_within == pytest.approx(0, abs=1e-9)
    assert different.agreement.distance_across > 4


def test_doubt_within_each_chain_is_not_blamed_on_the_chains():
    partitions = np.random.default_rng(0).integers(5, size=(4, 3, 3000))
    diagnosis = diagnose(draws_of(CASES["converged"][0].trace["num_clusters"], partitions), DPMM)
    assert (diagnosis.grouping, diagnosis.trust) == ("diffuse", "caution")
    assert diagnosis.interval is not None


def test_states_and_acts_are_kept_apart():
    diagnosis = diagnose(CASES["converged"][0], DPMM, acts=ActAgreement(3, (3, 5, 4, 2), 0.9, 0.8))
    assert "states" in diagnosis.count
    assert "2, 3, 4 and 5 acts" in str(diagnosis)


def test_acts_match_between_chains_that_split_them_into_different_states():
    rng = np.random.default_rng(0)
    data, labels, _ = separated(rng, 3, num_dialogues=30)
    halves = rng.integers(2, size=(2, 1, len(labels)))
    draws = draws_of(np.full((2, 30), 6), 2 * labels + halves)
    assert diagnose(draws, DPMM).agreement.matched_across < 0.6
    assert act_agreement(data, draws, 3).matched_across == 1


def test_merged_acts_are_judged_as_the_user_merged_them():
    """The chains differ only within the two true clusters that the user has put together."""
    rng = np.random.default_rng(0)
    data, labels, _ = separated(rng, 4, num_dialogues=30)
    shuffled = np.where(labels < 2, rng.integers(2, size=(2, 1, len(labels))), labels)
    draws = draws_of(np.full((2, 30), 4), shuffled)
    assert act_agreement(data, draws, 3, labels=np.maximum(labels - 1, 0)).kappa == 1
    apart = np.where(labels < 2, shuffled[0, 0], 2)
    assert act_agreement(data, draws, 3, labels=apart).kappa < 0.7


def test_one_large_group_is_not_taken_for_agreement():
    rng = np.random.default_rng(0)
    rare = rng.random((4, 1, 3000)) < np.array([0, 0.1, 0.15, 0.2])[:, None, None]
    counts = np.array([[1], [11], [39], [68]]) + (noise() > 0)
    diagnosis = diagnose(draws_of(counts, rare * rng.integers(1, 9, rare.shape)), DPMM)
    assert diagnosis.agreement.matched_across > 0.75
    assert abs(diagnosis.agreement.kappa) < 0.05
    assert (diagnosis.grouping, diagnosis.trust) == ("unstable", "poor")
    assert "far apart" in diagnosis.headline


def test_the_headline_tells_chains_that_are_close_from_those_that_are_not():
    def headline(step):
        return diagnose(
            draws_of(30 + noise().round() + step * np.arange(4)[:, None]), DPMM
        ).headline

    assert "come close" in headline(2)
    assert "but not on the number" in headline(8)
    assert "far apart" in headline(40)


def test_a_lagging_chain_counts_in_rhat_and_not_in_the_summary():
    partitions = np.arange(4)[:, None, None] + np.zeros((4, 3, 300), int)
    behind = noise() - 500 * (np.arange(4) == 2)[:, None]
    draws = draws_of(CASES["converged"][0].trace["num_clusters"], partitions, log_joint=behind)
    diagnosis = diagnose(draws, DPMM)
    assert (diagnosis.lagging, diagnosis.status) == ((2,), "modes")
    assert "Chain 2 stayed far behind" in str(diagnosis)
    assert draws.leading_partitions[:, 0, 0].tolist() == [0, 1, 3]
    assert CASES["modes"][0].lagging == ()


def test_a_run_that_stops_while_it_anneals_has_no_verdict():
    counts = CASES["converged"][0].trace["num_clusters"]
    draws = draws_of(counts, annealing=np.minimum(np.linspace(0.5, 2, 200), np.ones((4, 1))))
    assert diagnose(draws, DPMM).status == "too_short"


def test_an_approximate_interval_needs_ends_that_stay_put_and_a_small_error():
    counts = CASES["approximate"][0].trace["num_clusters"]

    def pooled(counts):
        return diagnose(draws_of(counts, num_warmup=counts.shape[1] // 2), DPMM).approximate

    assert pooled(counts).interval == tuple(np.quantile(counts[:, 2000:], [0.025, 0.975]))
    assert pooled(counts + np.arange(4000) // 400) is None
    assert pooled(counts + 20 * (np.arange(8) == 0)[:, None]) is None
    assert pooled(counts[:3]) is pooled(counts[:, :1000]) is None


def test_a_cluster_has_only_one_partner():
    assert matched_share(np.array([0, 0, 0, 0, 1]), np.array([2, 2, 1, 1, 0])) == 0.6


def test_rounding_in_the_log_joint_is_not_disagreement():
    assert assess(np.full((4, 50), -1e6) + 1e-9 * np.arange(4)[:, None]).constant


def test_the_figures_are_those_that_arviz_gives_for_the_datatree():
    draws = draws_of(10 + (2 * noise()).round(), num_warmup=60)
    tree, diagnosis = to_datatree(draws), diagnose(draws, DPMM)
    assert dict(tree.posterior["num_clusters"].sizes) == {"chain": 4, "draw": 140}
    assert dict(tree.warmup_posterior["num_clusters"].sizes) == {"chain": 4, "draw": 60}
    assert diagnosis.rhat == pytest.approx(float(rhat(tree)["num_clusters"]))
    assert diagnosis.ess == pytest.approx(float(ess(tree)["num_clusters"]))


def test_one_sweep_makes_a_datatree_without_warm_up():
    tree = to_datatree(draws_of(np.ones((4, 1)), last_stick=np.zeros((4, 1))))
    assert set(tree.children) == {"posterior", "sample_stats"}
