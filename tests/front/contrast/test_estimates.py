"""The statistics of a contrast, against published implementations and by simulation."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from dialact.contrast.correction import UNLABELLED, corrected, predicted_labels
from dialact.contrast.counting import Counts, Utterances
from dialact.contrast.doubt import acts_in_draw
from dialact.contrast.estimates import Cells, estimate, jackknife
from dialact.contrast.intervals import differences, korn_graubard, share_limits
from dialact.contrast.tables import difference_table, transition_table

REFERENCE = json.loads((Path(__file__).parent / "published" / "reference.json").read_text())
PAIR = np.array([[0], [1]])
FALSE_FAILURES = 1e-3
"""The chance that a simulation below fails, over seeds, if the stated rate holds."""


def cells_of(totals, groups):
    totals = np.asarray(totals, float)
    return Cells(np.arange(len(totals)), np.asarray(groups), totals.sum(1), totals, max(groups) + 1)


def dialogues_of(rng, means, lengths):
    """Each dialogue has shares of its own, so that its utterances are far from independent."""
    shares = np.array([rng.dirichlet(12 * np.asarray(mean)) for mean in means])
    dialogues = np.repeat(np.arange(len(lengths)), lengths)
    return dialogues, (shares.cumsum(1)[dialogues] < rng.random((len(dialogues), 1))).sum(1)


def test_the_jackknife_is_that_of_statsmodels():
    case = REFERENCE["clustered"]
    totals = np.column_stack([case["totals"], np.subtract(case["sizes"], case["totals"])])
    found = jackknife(cells_of(totals, [0] * len(totals)))
    assert found.shares[0, 0] == pytest.approx(case["share"])
    assert np.sqrt(found.variances[0, 0]) == pytest.approx(case["error"])


def test_the_correction_is_that_of_ppi_py():
    case = REFERENCE["prediction_powered"]
    chances = np.divide(case["hundredths"], 100)
    labels = np.full(len(chances), UNLABELLED)
    labels[: len(case["labels"])] = case["labels"]
    rows, predictions = np.arange(len(labels)), np.column_stack([1 - chances, chances])
    found = corrected(rows, 0 * rows, predictions, labels, rows < 0)
    assert found.shares[0, 1] == pytest.approx(case["share"], abs=1e-4)
    # Theirs is a normal interval, and ours is an exact one at the same variance.
    assert [limit[0, 1] for limit in share_limits(found)] == pytest.approx(
        case["interval"], abs=0.008
    )


@pytest.mark.parametrize("hits", [0, 1, 13, 40])
def test_independent_utterances_get_clopper_and_pearsons_interval(hits):
    down, up = korn_graubard(np.array(hits / 40), np.array(40), np.array(1e9), 0.05)
    exact = binomtest(hits, 40).proportion_ci()
    assert (hits / 40 - down, hits / 40 + up) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("sizes", [(30, 30), (5, 40), (10, 10, 10)])
def test_random_groups_raise_an_alarm_in_at_most_5_percent_of_runs(sizes):
    rng, runs, alarms = np.random.default_rng(0), 100, 0
    lengths = 2 + rng.geometric(1 / 40, sum(sizes))
    dialogues, acts = dialogues_of(rng, [(0.6, 0.3, 0.08, 0.02)] * len(lengths), lengths)
    starts, names = np.diff(dialogues, prepend=-1) > 0, list("abc")[: len(sizes)]
    for _ in range(runs):
        groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))[dialogues]
        counts = Counts(Utterances(starts, groups, acts, len(sizes), 4))
        alarms += (
            difference_table(counts.overall(), list("wxyz"), names)["notable"].any()
            or transition_table(counts, list("wxyz"), names)["notable"].any()
        )
    assert alarms <= binom.isf(FALSE_FAILURES, runs, 0.05)


def test_intervals_cover_and_a_planted_difference_is_found():
    rng, runs, means = np.random.default_rng(0), 200, np.array([(0.3, 0.5, 0.2), (0.15, 0.65, 0.2)])
    groups, covered, notable = np.repeat([0, 1], 40), 0, 0
    for _ in range(runs):
        lengths = rng.integers(10, 80, len(groups))
        totals = rng.multinomial(lengths, [rng.dirichlet(12 * mean) for mean in means[groups]])
        found = estimate(cells_of(totals, groups))
        (low, high), gap = share_limits(found), differences(found, PAIR, 0.01)
        inside = (gap.low <= means[0] - means[1]) & (means[0] - means[1] <= gap.high)
        covered += np.vstack([(low <= means) & (means <= high), inside])
        notable += gap.notable[0]
        assert np.all((gap.low > 0) | (gap.high < 0) | ~gap.notable)
    assert covered.min() >= binom.ppf(FALSE_FAILURES / covered.size, runs, 0.95)
    assert covered.mean() < 0.985 * runs
    assert notable[0] >= binom.ppf(FALSE_FAILURES, runs, 0.9)


def test_one_long_dialogue_does_not_make_a_difference():
    totals = np.array([[10, 10]] * 40)
    totals[0] = 2000, 0
    gap = differences(estimate(cells_of(totals, np.repeat([0, 1], 20))), PAIR, 0.01)
    assert gap.values[0, 0] > 0.4
    assert gap.low[0, 0] < 0


@pytest.mark.parametrize(("size", "notable"), [(3, False), (4, True)])
def test_a_perfect_split_is_notable_only_if_chance_seldom_gives_one(size, notable):
    # Dealing gives it in 2 of 20 ways with three dialogues a side, and in 2 of 70 with four.
    cells = cells_of([[900, 100]] * size + [[100, 900]] * size, np.repeat([0, 1], size))
    assert differences(estimate(cells), PAIR, 0.01).notable.all() == notable


def test_groups_in_the_same_dialogues_are_compared_within_them():
    rng = np.random.default_rng(0)
    shares = rng.uniform(0.1, 0.7, 30)[:, None] + [0.1, 0]
    hits = rng.binomial(200, shares).ravel()
    apart = cells_of(np.column_stack([hits, 200 - hits]), [0, 1] * 30)
    paired = apart._replace(dialogues=np.arange(60) // 2)
    assert differences(estimate(paired), PAIR, 0.01).notable.all()
    assert not differences(estimate(apart), PAIR, 0.01).notable.any()


def test_doubt_that_differs_between_groups_widens_the_difference():
    starts, groups, acts = np.arange(800) % 10 == 0, np.arange(800) // 400, np.arange(800) % 2
    utterances = Utterances(starts, groups, acts, 2, 2)
    shifted = np.where(np.arange(800) < 160, 0, acts)
    sure, unsure = (
        differences(Counts(utterances, drawn).overall(), PAIR, 0.01).high[0, 0]
        for drawn in ([acts], [acts, shifted])
    )
    assert unsure == pytest.approx(np.hypot(sure, 1.96 * 0.2 / np.sqrt(2)), abs=1e-3)


def test_a_draw_casts_doubt_by_moving_utterances_and_not_by_joining_acts():
    acts = np.repeat([0, 1, 2], [5, 3, 4])
    draw = np.array([7, 7, 7, 7, 7, 7, 7, 7, 3, 3, 3, 7])
    assert acts_in_draw(draw, acts).tolist() == [*acts[:-1], 0]


@pytest.mark.parametrize("skill", [0, 0.6, 1])
def test_an_audit_covers_the_true_shares_however_biased_the_model_is(skill):
    rng, runs = np.random.default_rng(0), 150
    means = np.repeat([(0.3, 0.6, 0.1), (0.07, 0.9, 0.03)], 40, axis=0)
    dialogues, truth = dialogues_of(rng, means, np.full(80, 30))
    groups = dialogues // 40
    guesses = np.eye(3)[np.where(rng.random(2400) < skill, truth, rng.integers(2, size=2400))]
    shares = np.array([np.bincount(truth[groups == group]) / 1200 for group in (0, 1)])
    covered, estimates = 0, []
    for _ in range(runs):
        audited = np.concatenate([first + rng.permutation(1200)[:120] for first in (0, 1200)])
        labels = np.full(2400, UNLABELLED)
        labels[audited] = truth[audited]
        predictions = predicted_labels(guesses, groups, audited, np.eye(3)[truth[audited]])
        found = corrected(dialogues, groups, predictions, labels, labels < UNLABELLED)
        low, high = share_limits(found)
        covered += (low <= shares) & (shares <= high)
        estimates.append(found.shares)
    assert covered.min() >= binom.ppf(FALSE_FAILURES / 6, runs, 0.95)
    # This is over four standard errors of the mean.
    assert np.mean(estimates, axis=0) == pytest.approx(shares, abs=0.016)
    audit_alone = np.sqrt(shares[0, 0] * (1 - shares[0, 0]) / 120)
    assert np.std(estimates, axis=0)[0, 0] < audit_alone * {0: 1.2, 0.6: 1, 1: 0.3}[skill]
