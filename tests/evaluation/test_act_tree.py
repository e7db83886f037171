from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy

from dialact.inference import act_tree
from dialact.inference.act_tree import build_tree
from dialact.models.data import Dialogues
from dialact.models.errors import InputError


def question_and_answer(rng, pairs=300):
    """Questions and answers alternate. Each act has two states, told apart by one topic word."""
    states = np.tile([0, 2], pairs) + rng.integers(2, size=2 * pairs)
    said = [[*rng.integers(3, size=4) + 3 * (state // 2), 6 + state % 2] for state in states]
    return Dialogues.from_lists(np.reshape(said, (-1, 10, 5)).tolist(), 8), states


def random_case(rng, num_states):
    said = [[rng.integers(6, size=rng.integers(5)) for _ in range(20)] for _ in range(5)]
    data = replace(
        Dialogues.from_lists(said, 6),
        views=np.array([0, 0, 0, 0, 1, 1]),
        contexts=rng.integers(2, size=100),
    )
    return data, rng.permutation(np.arange(100) % num_states)


def plain_height(data, groups, pair):
    """The height of one merge, from tables counted afresh and SciPy's divergences."""
    size = groups.max() + 1
    ends = np.roll(data.starts, -1)
    before = np.where(data.starts, 0, 1 + data.contexts * size + np.roll(groups, 1))
    after = np.where(ends, 0, 1 + np.roll(data.contexts, -1) * size + np.roll(groups, -1))
    words = data.counts().toarray()
    seen = [(words[:, data.views == view], 1) for view in range(data.num_views)]
    seen += [(np.eye(1 + 2 * size)[side], act_tree.NEIGHBOUR_WEIGHT) for side in (before, after)]
    lost = held = 0
    for values, weight in seen:
        own = [values[groups == group].sum(axis=0) for group in pair]
        lost += weight * sum(counts.sum() * entropy(counts, sum(own)) for counts in own)
        held += weight * sum(counts.sum() * entropy(counts, values.sum(axis=0)) for counts in own)
    return lost / held / entropy([np.sum(groups == group) for group in pair], base=2)


@pytest.mark.parametrize("seed", range(3))
def test_each_merge_is_the_lowest_when_everything_is_counted_afresh(seed):
    data, states = random_case(np.random.default_rng(seed), 6)
    tree, highest = build_tree(data, states), 0
    for step in range(4):
        groups = tree.cut(6 - step)[states]
        heights = {p: plain_height(data, groups, p) for p in combinations(range(6 - step), 2)}
        first, second = min(heights, key=heights.get)
        assert len(set(tree.cut(5 - step)[states][np.isin(groups, (first, second))])) == 1
        highest = max(highest, heights[first, second])
        assert tree.heights[step] == pytest.approx(highest)


def test_the_default_cut_joins_topics_and_keeps_acts_apart():
    data, states = question_and_answer(np.random.default_rng(0))
    tree = build_tree(data, states)
    assert tree.cut(tree.num_acts).tolist() in ([0, 0, 1, 1], [1, 1, 0, 0])


def test_more_of_the_same_dialogues_leave_the_tree_alone():
    data, states = question_and_answer(np.random.default_rng(1))
    repeated = Dialogues.from_counts(data.counts().toarray().tolist() * 20, [10] * 1200)
    few, many = build_tree(data, states), build_tree(repeated, np.tile(states, 20))
    np.testing.assert_array_equal(few.merges, many.merges)
    np.testing.assert_allclose(few.heights, many.heights)


def test_every_cut_has_the_size_asked_for_and_nests_in_the_next(monkeypatch):
    monkeypatch.setattr(act_tree, "MAX_WEIGHED", 8)
    for num_states in (1, 2, 9, 100):
        tree = build_tree(*random_case(np.random.default_rng(num_states), num_states))
        cuts = [tree.cut(size) for size in range(1, num_states + 1)]
        for size, (coarse, fine) in enumerate(zip(cuts, cuts[1:] + cuts[-1:], strict=True), 1):
            assert len(set(coarse)) == size
            assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))
        with pytest.raises(InputError, match="can be cut into"):
            tree.cut(num_states + 1)


def test_differently_pinned_states_join_last():
    data, states = question_and_answer(np.random.default_rng(2))
    pins = np.full(len(states), -1)
    pins[[np.argmax(states == 0), np.argmax(states == 1)]] = 0, 1
    tree = build_tree(replace(data, pins=pins), states)
    assert all(tree.cut(size)[0] != tree.cut(size)[1] for size in (2, 3, 4))


def test_a_pinned_label_claims_the_states_that_its_utterances_suit():
    data, states = question_and_answer(np.random.default_rng(3))
    rows = [np.argmax(states == 0), np.argmax(states == 2)]
    pins = np.full(len(states), -1)
    pins[rows], states[rows] = 0, 4
    acts = build_tree(replace(data, pins=pins), states).cut(3)
    assert acts[0] == acts[2] == acts[4] != acts[1]
