"""Teaching from Python. The demo's labels answer; nothing here is random but for fixed seeds."""

import numpy as np
import pandas as pd
import pytest
from made_up_fits import settled_fit, table_of

import dialact
from dialact import InputError
from dialact.store.corpus_records import corpus_record, read_corpus


def acts_of(result):
    return result.assignments["cluster"].astype(str).to_numpy()


def test_sixty_chosen_labels_tag_the_rest_and_know_how_well(taught_fit, truth):
    rest = np.delete(np.arange(len(truth)), list(taught_fit.taught))
    right = np.mean(acts_of(taught_fit)[rest] == truth[rest])
    assert len(taught_fit.taught) == 60
    assert right > 0.85
    assert taught_fit.accuracy.low < taught_fit.accuracy.estimate < taught_fit.accuracy.high
    assert abs(taught_fit.accuracy.estimate - right) < 0.12


@pytest.mark.parametrize("seed", range(3))
def test_any_labels_are_kept_and_leave_a_coherent_fit(demo_fit, seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice(len(demo_fit.corpus), [1, 12, 70][seed], replace=False)
    labels = {int(row): str(rng.choice(["a", "b", "0", "2"])) for row in rows}
    fit = demo_fit.rename({1: "b", 3: "kept"}).teach(labels)
    assert dict(zip(rows, acts_of(fit)[rows], strict=True)) == labels == fit.taught
    assert len(set(fit.names)) == len(np.unique(fit.labels)) == len(fit.acts) == fit.num_acts
    own = fit.probabilities[np.arange(len(fit.labels)), fit.labels]
    np.testing.assert_allclose(own, fit.confidence, atol=1e-5)
    assert fit.probabilities.min() >= 0
    assert fit.probabilities.sum(axis=1).max() < 1.0001
    assert np.all(fit.confidence[rows] == 1)
    assert np.all(fit.reference[rows] == -1)


def test_a_label_splits_an_act_and_leaves_the_other_rows_as_they_were():
    wishes = [f"i want {dish} {time}" for dish in "abcde" for time in ("now", "later", "soon")]
    texts = ["i don't care" if row % 12 == 1 else wishes[row % 15] for row in range(600)]
    texts[::2] = ["what would you like ?"] * 300
    fit = settled_fit(table_of(texts), np.arange(600) % 2)
    is_careless = np.array(texts) == "i don't care"
    taught = fit.teach(dict.fromkeys(np.flatnonzero(is_careless)[:10].tolist(), "any"))
    np.testing.assert_array_equal(acts_of(taught), np.where(is_careless, "any", acts_of(fit)))
    np.testing.assert_array_equal(acts_of(taught.predict(table_of(texts))), acts_of(taught))
    assert taught.accuracy is None
    assert taught.teach(only_taught=True).names == ("any",)


def test_correcting_rows_leaves_the_other_named_acts_alone(demo_fit):
    named = demo_fit.rename({act: f"act {act}" for act in range(demo_fit.num_acts)})
    rows = np.random.default_rng(0).choice(named.rows_of(0, 1, 2), 30, replace=False)
    fit = named.teach(dict.fromkeys(rows.tolist(), "act 0"))
    elsewhere = named.labels > 2
    assert np.mean(acts_of(fit)[elsewhere] == acts_of(named)[elsewhere]) > 0.98


def test_labels_accumulate_can_be_taken_back_and_do_not_touch_the_first_fit(demo_fit):
    fit = demo_fit.teach({0: "a", 1: "b"}).teach({1: " c ", 2: 7.0}).teach({0: None})
    assert fit.taught == {1: "c", 2: "7"}
    assert demo_fit.taught == {}
    np.testing.assert_array_equal(fit.teach({1: None, 2: None}).labels, demo_fit.labels)
    np.testing.assert_array_equal(fit.discovered.labels, demo_fit.labels)


def test_only_taught_holds_until_it_is_turned_off(demo_fit, demo_corpus):
    fit = demo_fit.teach({0: "hello"}, only_taught=True).teach({5: "okay"})
    assert set(acts_of(fit)) == set(acts_of(fit.predict(demo_corpus))) == {"hello", "okay"}
    assert fit.teach(only_taught=False).num_acts > 2


def test_new_dialogues_are_tagged_as_taught(taught_fit, demo_corpus):
    prediction = taught_fit.predict(demo_corpus)
    assert prediction.names == taught_fit.names
    assert np.mean(prediction.labels == taught_fit.labels) > 0.95
    assert abs(prediction.confidence.mean() - taught_fit.confidence.mean()) < 0.03


def test_taught_acts_are_renamed_merged_and_kept_through_cuts_and_longer_runs(taught_fit):
    fit = taught_fit.rename({"yes": "aye"})
    np.testing.assert_array_equal(acts_of(fit) == "aye", acts_of(taught_fit) == "yes")
    fit = fit.merge("aye", "no", name="answer").cut(2).extend(2)
    answers = [row for row, label in taught_fit.taught.items() if label in ("yes", "no")]
    assert set(acts_of(fit)[answers]) == {"answer"}
    assert not {"yes", "aye", "no"} & set(fit.names)
    with pytest.raises(InputError, match="Two acts"):
        fit.rename({"answer": "thanks"})


def test_a_discovered_act_joins_a_label_and_an_unclear_number_is_refused(demo_fit):
    fit = demo_fit.teach({0: "hello"})
    joined = fit.merge("hello", "1")
    np.testing.assert_array_equal(joined.rows_of("hello"), fit.rows_of("hello", "1"))
    with pytest.raises(InputError, match="as text"):
        fit.rename({1: "which?"})


def test_a_taught_fit_is_saved_whole(taught_fit, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(len(taught_fit.corpus), 4))
    fit = taught_fit.teach(only_taught=True, vectors=vectors)
    fit.save(tmp_path, report=False)
    loaded = dialact.load(tmp_path)
    assert (loaded.taught, loaded.accuracy) == (fit.taught, fit.accuracy)
    pd.testing.assert_frame_equal(loaded.assignments, fit.assignments)
    pd.testing.assert_frame_equal(
        loaded.teach({9: "x"}).assignments, fit.teach({9: "x"}).assignments
    )


def test_vectors_teach_what_the_text_cannot():
    hidden = np.random.default_rng(0).integers(2, size=200)
    table, vectors = table_of(["hm"] * 200), np.eye(2)[hidden]
    fit = settled_fit(table, np.zeros(200, int)).teach(
        dict(enumerate(hidden[:20])), vectors=vectors
    )
    assert acts_of(fit).tolist() == list(map(str, hidden))
    assert (
        acts_of(fit.predict(table, vectors=vectors[::-1])).tolist() == acts_of(fit)[::-1].tolist()
    )
    assert np.mean(acts_of(fit.teach(vectors=False)) == acts_of(fit)) < 0.8
    for given, message in [(None, "your own"), (vectors[:5], "each of the 200"), (hidden, "shape")]:
        with pytest.raises(InputError, match=message):
            fit.predict(table, vectors=given)


def test_every_row_may_have_a_label_of_its_own(demo_fit):
    fit = demo_fit.teach({row: f"label {row}" for row in range(0, 1200, 2)})
    assert acts_of(fit)[1198] == "label 1198"


def test_questions_are_untaught_rows_among_those_allowed_with_their_context(taught_fit):
    table = taught_fit.assignments
    customers = table["speaker"] == "customer"
    ask = taught_fit.suggest(15, among=customers)
    assert len(set(ask["row"]) - set(taught_fit.taught)) == 15
    assert set(ask["speaker"]) == {"customer"}
    assert ask["guess"].tolist() == acts_of(taught_fit)[ask["row"]].tolist()
    for among in (np.flatnonzero(customers), table[customers], customers.to_numpy()):
        pd.testing.assert_frame_equal(taught_fit.suggest(15, among=among), ask)
    opening = taught_fit.discovered.suggest(9, among=[0, 1]).sort_values("row")
    assert opening["context"].tolist() == ["", f"{table['speaker'][0]}: {table['text'][0]}"]
    assert taught_fit.suggest(among=[]).empty


def test_a_frames_index_and_types_last_and_name_its_rows(tmp_path):
    frame = table_of(["yes", "what ?"] * 10).assign(
        dialogue=np.arange(20) % 2,
        score=pd.array([1, None] * 10, "Int64"),
        kind=pd.Categorical(["b", "a"] * 10, ["b", "a", "c"], ordered=True),
        seen=pd.Timestamp("2020-06-01 12:00", tz="Europe/Paris"),
    )
    frame.index = pd.Index(np.arange(20)[::-1] * 3, name="id")
    settled_fit(frame, np.arange(20) // 10).save(tmp_path, report=False)
    fit = dialact.load(tmp_path)
    kept = ["dialogue", "score", "kind", "seen"]
    for result in (fit.assignments, fit.predict(frame).full_table):
        pd.testing.assert_frame_equal(result[kept], frame[kept])
    assert fit.teach(pd.Series({57: "x", 0: None})).taught == {0: "x"}
    ask = fit.suggest(3).assign(label=["p", None, "q"])
    expected = {ask["row"].iloc[0]: "p", ask["row"].iloc[2]: "q"}
    for answers in (ask, ask["label"], ask.set_index("row")["label"]):
        assert fit.teach(answers).taught == expected


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({10**6: "x"}, "rows are 0 to"),
        ({"3": "x"}, "rows are 0 to"),
        ({0: ["x"]}, "text or a number"),
        (["x", "y"], "by row"),
        (pd.Series({-5: "x"}), "has no -5"),
        (pd.DataFrame({"row": [1, 1], "label": ["x", "y"]}), "two labels"),
        (pd.DataFrame({"row": [1]}), "'label'"),
    ],
)
def test_unclear_labels_are_refused(demo_fit, labels, message):
    with pytest.raises(InputError, match=message):
        demo_fit.teach(labels)


@pytest.mark.parametrize("cell", ["a\0b", None, "\ud800", ""])
def test_any_cell_of_a_column_of_text_is_saved_exactly(cell):
    corpus = dialact.read(table_of(["yes", "no"]))
    corpus.table["note"] = pd.Series(["plain", cell], dtype=object)
    assert read_corpus(corpus_record(corpus)).table["note"].tolist() == ["plain", cell]
