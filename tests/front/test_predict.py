"""What a prediction says of text like the corpus, and of text unlike it."""

import numpy as np
import pytest
from made_up_draws import draws_of
from made_up_fits import fit_of, settled_fit, table_of

import dialact

FOREIGN = [
    ["你好，我想找一家人均消费在一百元左右的餐馆。", "推荐您去这家，评分很高。", "好的。"],
    [
        "Lately my drinking has worried my daughter, and sleeping feels impossible.",
        "Yeah.",
        "Part of you wonders whether cutting down might ease those arguments at home.",
    ],
]


def test_text_unlike_the_corpus_is_unseen_whether_or_not_the_fit_was_taught(demo_fit):
    for fit in (demo_fit, demo_fit.teach({0: "hello", 5: "okay"}, only_taught=True)):
        prediction = fit.predict(FOREIGN)
        assert prediction.is_unseen.all()
        assert prediction.confidence.max() < 0.1


def test_one_foreign_utterance_does_not_condemn_its_dialogue(demo_corpus, demo_fit):
    table = demo_corpus.table.head(200).copy()
    table.loc[7, "text"] = FOREIGN[0][0]
    assert np.flatnonzero(demo_fit.predict(table).unseen > 0.5).tolist() == [7]


def test_held_out_dialogues_are_not_unseen(demo_corpus):
    old, new = demo_corpus.table.iloc[:1000], demo_corpus.table.iloc[1000:]
    assert settled_fit(old, demo_corpus.reference[:1000]).predict(new).is_unseen.mean() < 0.05


def test_confidence_is_the_share_of_the_draws_as_in_the_fit():
    """The draws disagree over a third kind of utterance, which each of them is sure of."""
    kinds = np.arange(300) % 5 // 2
    table = table_of(np.array(["a b c d e f", "g h i j k l", "m n o p q r"])[kinds])
    partitions = np.array([[np.where(kinds == 2, side, kinds) for side in (0, 0, 0, 1)]] * 2)
    fit = fit_of(table, draws_of(np.full((2, 40), 2), partitions))
    np.testing.assert_allclose(fit.confidence, np.where(kinds == 2, 0.75, 1))
    np.testing.assert_allclose(fit.predict(table).probabilities, fit.probabilities, atol=0.01)


@pytest.mark.parametrize("read_first", [False, True])
def test_new_turns_are_cut_as_the_fits_were(read_first):
    turns = table_of(["Hello there. How are you?"] * 10)
    fit = settled_fit(dialact.read(turns, split_sentences=True), np.arange(20) % 2)
    prediction = fit.predict(dialact.read(turns) if read_first else turns)
    assert prediction.assignments["text"].tolist() == ["Hello there.", "How are you?"] * 10
