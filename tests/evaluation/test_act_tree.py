from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy

from dialact.inference import act_tree, merging
from dialact.inference.act_tree import ActTree, build_tree
from dialact.models.counts import word_counts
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


def plain_cost(data, groups, pair, view_weights):
    """The cost of one merge, from tables counted afresh and SciPy's divergences."""
    size = groups.max() + 1
    ends = np.roll(data.starts, -1)
    before = np.where(data.starts, 0, 1 + data.contexts * size + np.roll(groups, 1))
    after = np.where(ends, 0, 1 + np.roll(data.contexts, -1) * size + np.roll(groups, -1))
    words = data.counts().toarray()
    seen = [(words[:, data.views == view], weight) for view, weight in enumerate(view_weights)]
    sides = ((before, merging.BEFORE_WEIGHT), (after, merging.AFTER_WEIGHT))
    seen += [(np.eye(1 + 2 * size)[side], weight) for side, weight in sides]
    sizes = [np.sum(groups == group) for group in pair]
    lost, held = [], 0
    for values, weight in seen:
        own = [values[groups == group].sum(axis=0) for group in pair]
        lost.append(weight * sum(n.sum() * entropy(n, sum(own), base=2) for n in own))
        held += weight * sum(n.sum() * entropy(n, values.sum(axis=0), base=2) for n in own)
    saved = sum(sizes) * entropy(sizes, base=2)
    wording = max(sum(lost[:-2]) / saved, merging.LEAST_WORDING)
    use = max(sum(lost[-2:]) / saved, merging.LEAST_USE)
    a, b = (np.bincount(data.dialogue_ids, groups == group) for group in pair)
    overlap = min(1, (a @ b + 3) / (np.sqrt(a @ (a - 1) * (b @ (b - 1))) + 3))
    return np.sqrt(wording * use * sum(sizes) / held) * overlap**0.25


@pytest.mark.parametrize("seed", range(3))
def test_each_merge_is_the_cheapest_when_everything_is_counted_afresh(seed):
    data, states = random_case(np.random.default_rng(seed), 6)
    weights = np.array([0.3, 2.0])
    profiles = merging.Profiles(data, states, word_counts(data, states, 6), weights)
    for _ in range(4):
        pairs = combinations(np.unique(states), 2)
        costs = {pair: plain_cost(data, states, pair, weights) for pair in pairs}
        first, second, cost = profiles.cheapest()
        assert cost == pytest.approx(costs[first, second]) == min(costs.values())
        profiles.merge(first, second)
        states = np.where(states == second, first, states)


def test_the_default_cut_joins_topics_and_keeps_acts_apart():
    data, states = question_and_answer(np.random.default_rng(0))
    tree = build_tree(data, states)
    assert tree.cut(tree.num_acts).tolist() in ([0, 0, 1, 1], [1, 1, 0, 0])


def test_more_of_the_same_dialogues_give_the_same_acts():
    data, states = question_and_answer(np.random.default_rng(1))
    repeated = Dialogues.from_counts(data.counts().toarray().tolist() * 20, [10] * 1200)
    few, many = build_tree(data, states), build_tree(repeated, np.tile(states, 20))
    assert few.num_acts == many.num_acts
    assert many.heights[-1] == pytest.approx(few.heights[-1], rel=0.02)


@pytest.mark.parametrize(("lumped", "num_acts"), [(1, 2), (3, 1)])
def test_two_states_are_one_act_if_most_draws_join_them(lumped, num_acts):
    data, states = question_and_answer(np.random.default_rng(0))
    draws = np.array([[0 * states]] * lumped + [[states]] * (4 - lumped))
    assert build_tree(data, states, partitions=draws).num_acts == num_acts


def test_draws_that_disagree_give_no_more_acts_than_one_of_them_has():
    rng = np.random.default_rng(0)
    data, states = random_case(rng, 20)
    draws = rng.integers(4, size=(4, 4, 20))[..., states]
    assert build_tree(data, states, partitions=draws, resolution=1e-3).num_acts <= 4


def test_wording_alone_parts_acts_where_no_utterance_has_a_neighbour():
    data, states = question_and_answer(np.random.default_rng(0))
    alone = Dialogues.from_counts(data.counts(), [1] * len(states))
    tree = build_tree(alone, states)
    assert tree.num_acts >= 2
    assert tree.cut(2).tolist() in ([0, 0, 1, 1], [1, 1, 0, 0])


def test_states_that_never_share_a_dialogue_are_nearer_than_states_that_do():
    def lowest(states):
        said = [[[state, state] for state in dialogue] for dialogue in states]
        return build_tree(Dialogues.from_lists(said, 3), np.ravel(states)).heights[0]

    assert lowest([[0, 2] * 5, [1, 2] * 5] * 20) < lowest([[0, 2, 1, 2] * 5] * 20) / 2


def test_the_levels_offered_are_the_default_and_the_longest_lived_on_each_side():
    heights = np.array([0, 0, 0.1, 0.5, 0.55, 0.6, 0.9, 1.1, 1.2, 4, 4.1, 4.2])
    assert ActTree(np.zeros((12, 2), int), heights, 6).levels == (4, 6, 10)
    assert ActTree(np.zeros((0, 2), int), np.zeros(0), 1).levels == (1,)


def test_every_cut_has_the_size_asked_for_and_nests_in_the_next(monkeypatch):
    monkeypatch.setattr(act_tree, "MAX_WEIGHED", 8)
    for num_states in (1, 2, 9, 100):
        tree = build_tree(*random_case(np.random.default_rng(num_states), num_states))
        cuts = [tree.cut(size) for size in range(1, num_states + 1)]
        for size, (coarse, fine) in enumerate(zip(cuts, cuts[1:] + cuts[-1:], strict=True), 1):
            assert len(set(coarse)) == size
            assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))
        assert all(1 <= level <= num_states for level in tree.levels)
        with pytest.raises(InputError, match="can be cut into"):
            tree.cut(num_states + 1)


def test_differently_pinned_states_join_last():
    data, states = question_and_answer(np.random.default_rng(2))
    pins = np.full(len(states), -1)
    pins[[np.argmax(states == 0), np.argmax(states == 1)]] = 0, 1
    tree = build_tree(replace(data, pins=pins), states)
    assert all(tree.cut(size)[0] != tree.cut(size)[1] for size in (2, 3, 4))
