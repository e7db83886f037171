import numpy as np
import pandas as pd
import pytest
from made_up_fits import settled_fit, table_of

from dialact import keywords
from dialact.describe import act_table, describe_acts
from dialact.keywords import readable_words
from dialact.readers import as_corpus

TEXTS = ["Is it far?", "Yes, it is.", "Thanks", "Is it near?", "yes it is", "Is it open?", "No."]
LABELS = np.array([0, 1, 2, 0, 1, 0, 1])


def describe(table, labels, confidence=None):
    labels = np.asarray(labels)
    confidence = np.ones(len(labels)) if confidence is None else np.asarray(confidence)
    names = [str(act) for act in range(labels.max() + 1)]
    return describe_acts(as_corpus(table), labels, confidence, names)


def test_distinctive_words_leave_out_those_that_every_act_has():
    questions, answers, _ = describe(table_of(TEXTS * 5), np.tile(LABELS, 5))
    assert (questions.words[0], answers.words[0]) == ("?", "yes")
    assert not {"it", "is", ",", "."} & set(answers.words)


def test_neighbours_stay_within_a_dialogue_even_when_rows_are_interleaved():
    table = table_of(TEXTS).assign(dialogue=list("aaabbbb"), speaker=list("ABAABAA"))
    rows = [0, 3, 1, 4, 5, 2, 6]
    questions, answers, thanks = describe(table.iloc[rows], LABELS[rows])
    assert questions.before == pytest.approx({1: 1 / 3})
    assert questions.after == pytest.approx({1: 1})
    assert (questions.opens, answers.closes) == pytest.approx((2 / 3, 1 / 3))
    assert (thanks.after, thanks.closes) == ({}, 1)
    assert answers.speakers == pytest.approx({"B": 2 / 3, "A": 1 / 3})


def test_examples_are_exact_texts_that_do_not_repeat():
    texts = ["Yes!  ", "yes !", "YES!", "", "yes indeed", "yes, no", "right"] * 3
    (act,) = describe(table_of(texts), np.zeros(21, int))
    assert act.typical[0] == "Yes!  "
    assert sorted(act.typical[1:] + act.borderline) == ["right", "yes indeed", "yes, no"]


def test_examples_span_an_act_and_are_not_all_of_its_tightest_theme():
    rng = np.random.default_rng(0)
    hours = [f"we are open from {a} until {b} daily" for a in range(6) for b in range(10, 15)]
    themes = ["price pounds costs about", "parcel arrives week next", "shop near the station"]
    others = [
        " ".join(
            [*rng.choice(theme.split(), 3, replace=False), *map(str, rng.integers(99, 999, size=4))]
        )
        for theme in themes * 60
    ]
    (act,) = describe(table_of(hours + others), np.zeros(210, int))
    assert sum("open" in text for text in act.typical) == 1
    assert all(set(theme.split()) & set(" ".join(act.typical).split()) for theme in themes)


def test_a_name_is_suggested_from_role_form_and_words_until_one_is_given():
    script = ["Good morning.", "I need a bike today.", "What size?", "Large."]
    script += ["What size?", "Large.", "I need a bike today.", "See you."]
    speakers = ["agent", "caller"] * 3 + ["caller", "agent"]
    fit = settled_fit(
        table_of(script * 9, 8).assign(speaker=speakers * 9), [0, 1, 2, 3, 2, 3, 1, 4] * 9
    )
    assert sorted(act.suggestion for act in fit.acts) == [
        "agent closing: see you",
        "agent opening: good morning",
        "agent question: what size",
        "caller answer: large",
        "caller statement: i need a",
    ]
    assert fit.acts[0].title == f"0 ≈ {fit.acts[0].suggestion}"
    assert fit.rename({0: "ask"}).acts[0].title == "ask"


def test_a_sample_of_a_large_corpus_keeps_small_acts_and_exact_counts(monkeypatch):
    monkeypatch.setattr(keywords, "SAMPLE_SIZE", 0)
    monkeypatch.setattr(keywords, "MIN_QUOTA", 100)
    # "both" is common in the large act, so it would only seem to tell the small one apart if the
    # sample were not weighted.
    texts = ["often both"] * 5000 + ["other"] * 100 + ["seldom both"] * 3
    large, _, small = describe(table_of(texts), np.repeat([0, 1, 2], [5000, 100, 3]))
    assert (large.size, large.words[0]) == (5000, "often")
    assert (small.size, small.words, small.typical) == (3, ("seldom",), ("seldom both",))


def test_the_least_confident_utterance_is_borderline():
    confidence = np.where(np.arange(20) == 13, 0.3, 0.9)
    (act,) = describe(table_of([f"number {n}" for n in range(20)]), np.zeros(20, int), confidence)
    assert act.borderline[0] == "number 13"
    assert act.confidence == pytest.approx(0.87)


def test_japanese_and_chinese_characters_are_joined_into_words():
    texts = ["ありがとう。予算は？", "予算、ありがとう", "谢谢，预算呢", "预算，谢谢"] * 5
    words = {word for row in readable_words(texts).to_lists() for word in row}
    assert {"ありがとう", "予算", "谢谢", "预算"} <= words


def test_joining_never_loses_or_moves_a_character():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("山川山田"), rng.integers(9))) for _ in range(300)]
    rows = readable_words(texts).to_lists()
    assert ["".join(row) for row in rows] == texts
    assert sum(map(len, rows)) < sum(map(len, texts))


def test_a_count_matrix_is_described_by_its_columns():
    acts = settled_fit(np.tile([[2, 0, 1], [0, 3, 1]], (5, 1)), np.arange(10) % 2).acts
    assert [(act.words, act.typical) for act in acts] == [(("#0",), ()), (("#1",), ())]


def test_random_partitions_are_described_consistently():
    rng = np.random.default_rng(0)
    for size in (1, 2, 30, 400):
        texts = rng.choice([*TEXTS, "", "..."], size)
        texts[0] = "..."
        labels = np.unique(rng.integers(size, size=size), return_inverse=True)[1]
        acts = describe(table_of(texts), labels, rng.random(size))
        assert act_table(acts)["size"].tolist() == np.bincount(labels).tolist()
        for act in acts:
            examples = pd.Series(act.typical + act.borderline)
            assert examples.is_unique
            assert examples.isin(texts[labels == act.number]).all()
            assert sum(act.after.values()) + act.closes <= 1 + 1e-9
