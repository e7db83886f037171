"""The numerics, against the formulas with whole matrices."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from dialact.features.phrases import Phrases
from dialact.features.tokenise import tokenise
from dialact.teaching import calibration, questions, regression
from dialact.teaching.regression import Regression, kernel, take, tuned_weights

WEIGHTS = {"thin": 0.7, "thick": 1.3, "dense": 0.4}


def random_profiles(rng, size):
    def scattered(width, density):
        values = rng.random((size, width), np.float32)
        return sparse.csr_array(values * (rng.random(values.shape) < density))

    dense = rng.normal(size=(size, 3)).astype(np.float32)
    return {"thin": scattered(900, 0.004), "thick": scattered(12, 0.3), "dense": dense}


def whole_kernel(profiles):
    terms = [WEIGHTS[name] ** 0.5 * sparse.csr_array(term) for name, term in profiles.items()]
    features = sparse.hstack(terms).toarray().astype(float)
    return features @ features.T


@pytest.mark.parametrize(("seed", "many"), [(0, 128), (1, 128), (2, 4)])
def test_the_mean_and_its_held_out_values_are_those_of_a_gaussian_process(seed, many, monkeypatch):
    monkeypatch.setattr(regression, "_MANY_OUTPUTS", many)
    monkeypatch.setattr(regression, "_BLOCK_CELLS", 500)
    rng = np.random.default_rng(seed)
    profiles, rows = random_profiles(rng, 400), rng.choice(400, 250, replace=False)
    targets, whole = np.eye(4, dtype="f4")[rng.integers(4, size=250)], whole_kernel(profiles)

    def mean(known):
        among = whole[np.ix_(rows[known], rows[known])] + np.eye(len(known))
        return whole[:, rows[known]] @ np.linalg.solve(among, targets[known])

    solved = Regression.of(take(profiles, rows), targets, WEIGHTS)
    np.testing.assert_allclose(solved(profiles), mean(np.arange(250)), atol=2e-3)
    without = mean(np.delete(np.arange(250), 7))[rows[7]]
    np.testing.assert_allclose(solved.held_out[7], without, atol=2e-3)


def test_many_examples_are_solved_in_groups_that_each_have_every_label(monkeypatch):
    labels = np.tile(np.arange(4), 30)
    targets = np.eye(4, dtype="f4")[labels]
    monkeypatch.setattr(regression, "MAX_EXAMPLES", 30)
    scores = Regression.of({"x": targets}, targets, {"x": 1.0})({"x": np.eye(4, dtype="f4")})
    np.testing.assert_allclose(scores, np.eye(4) * 7.5 / 8.5, atol=0.01)


def test_tuning_favours_the_term_that_explains_the_labels():
    rng = np.random.default_rng(0)
    telling, idle = (np.eye(5, dtype="f4")[rng.integers(5, size=80)] for _ in range(2))
    weights = tuned_weights({"telling": telling, "idle": idle}, telling, {"telling": 1, "idle": 1})
    assert weights["telling"] > 2 > 0.5 > weights["idle"]


def test_each_question_is_the_one_that_most_reduces_the_variance_left():
    rng = np.random.default_rng(0)
    profiles, doubt = random_profiles(rng, 60), rng.random(40)
    covariance, expected = whole_kernel(profiles), []
    for _ in range(8):
        gains = doubt * (covariance[:40, 40:] ** 2).sum(axis=1) / (np.diag(covariance)[:40] + 1)
        gains[expected] = -1
        expected.append(best := gains.argmax())
        covariance -= np.outer(covariance[best], covariance[best]) / (covariance[best, best] + 1)
    start = kernel(take(profiles, slice(40)), profiles, WEIGHTS)
    assert questions._greedy(start, doubt, 8) == expected


def test_calibration_follows_the_examples_away_from_its_prior():
    """The mean of 4,000 coin flips misses by 0.03 less than once in 5,000 runs."""
    rng = np.random.default_rng(0)
    scores = np.column_stack([rng.uniform(0.3, 0.9, 4000), rng.uniform(0, 0.3, 4000)])
    chance = expit(-1.5 + 2 * (scores[:, 0] - scores[:, 1]))
    learned = calibration.Calibration.of(scores, (rng.random(4000) > chance).astype(int))
    assert abs(learned.confidence(scores).mean() - chance.mean()) < 0.03


def test_new_text_gets_the_vectors_that_it_would_have_had_in_the_corpus():
    texts = ["yes it is", "is it", "yes", "", "it is not", "zebra"]
    phrases, vectors = Phrases.learn(tokenise(texts))
    again = phrases.vectors(tokenise(texts[::-1])).toarray()[::-1]
    np.testing.assert_allclose(again, vectors.toarray())
    cosines = again @ again.T
    np.testing.assert_allclose(np.diag(cosines), [1, 1, 1, 0, 1, 0], atol=1e-6)
    assert cosines[4, 0] > cosines[4, 1] * 0.9 > cosines[4, 2] == 0
