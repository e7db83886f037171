import numpy as np

from dialact.evaluation.partitions import summarise
from dialact.pipeline.solution import unlumped


def test_draws_that_agree_on_little_are_reported_by_one_of_them_and_not_as_one_state():
    draws = np.random.default_rng(0).integers(6, size=(4, 5, 600))
    consensus = summarise(draws)
    assert np.bincount(consensus.labels).max() > 500
    reported = unlumped(consensus, draws)
    assert any(np.array_equal(reported.labels, draw) for draw in draws[:, -1])
    assert reported.confidence.mean() < 0.3


def test_one_large_state_stands_where_the_draws_have_it_too():
    draws = np.tile(np.arange(100) // 95, (4, 5, 1))
    consensus = summarise(draws)
    assert unlumped(consensus, draws) is consensus
