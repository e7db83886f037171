import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dialact.features.tokens import Tokens
from dialact.features.views import RARE, View


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=5), min_size=1, max_size=6))
def test_flat_operations_agree_with_plain_lists(utterances):
    tokens = Tokens.from_lists(utterances)
    rows = np.array([len(utterances) - 1, 0, 0])
    assert tokens.to_lists() == utterances
    assert tokens.take(rows).to_lists() == [utterances[row] for row in rows]
    assert tokens.where(tokens.positions < 2).to_lists() == [words[:2] for words in utterances]
    assert [sorted(words) for words in tokens.distinct().to_lists()] == [
        sorted(set(words)) for words in utterances
    ]


def test_a_negative_code_gives_no_token():
    assert Tokens.one_each(np.array([1, -1, 0]), "ab").to_lists() == [["b"], [], ["a"]]


def test_a_vocabulary_takes_the_commonest_words_and_breaks_ties_by_spelling():
    tokens = Tokens.from_lists(["zzzcc", "bbq"])
    assert View(tokens, min_count=2).learn_vocabulary() == ["z", "b", "c"]
    assert View(tokens, max_words=2).learn_vocabulary() == ["z", "b"]


def test_rare_and_unseen_words_share_a_column_when_pooled():
    vocabulary = View(Tokens.from_lists(["aab"]), 2, pool_rare=True).learn_vocabulary()
    assert vocabulary == ["a", RARE]
    counts = View(Tokens.from_lists(["bax", ""])).counts(vocabulary)
    assert counts.toarray().tolist() == [[1, 2], [0, 0]]


def test_the_pool_is_left_out_when_no_word_is_rare():
    assert View(Tokens.from_lists(["aa"]), 2, pool_rare=True).learn_vocabulary() == ["a"]
