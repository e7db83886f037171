"""Cutting, merging, naming and pinning acts."""

import numpy as np
import pandas as pd
import pytest

import dialact
from dialact import InputError
from dialact.evaluation.convergence.agreement import act_agreement
from dialact.evaluation.metrics import scores
from dialact.pipeline.grouping import Grouping


def test_cuts_give_any_number_of_acts_and_are_nested(demo_fit):
    finer = demo_fit.cut(demo_fit.num_states)
    for num_acts in (5, 2, 1):
        cut = demo_fit.cut(num_acts)
        assert len(np.unique(cut.labels)) == cut.num_acts == num_acts
        assert pd.Series(cut.labels).groupby(finer.labels).nunique().max() == 1
        finer = cut
    assert cut.confidence.mean() > 0.99


@pytest.mark.parametrize("num_acts", [0, 2.5, 10_000])
def test_an_impossible_cut_is_refused(demo_fit, num_acts):
    with pytest.raises(InputError):
        demo_fit.cut(num_acts)


def test_names_follow_their_utterances_through_a_merge(demo_fit):
    fit = demo_fit.rename({0: "big", 1: "one", 2: "two"}).merge("one", "two")
    clusters = fit.assignments["cluster"]
    np.testing.assert_array_equal(clusters == "big", demo_fit.labels == 0)
    np.testing.assert_array_equal(clusters == "one+two", np.isin(demo_fit.labels, [1, 2]))
    assert fit.num_acts == demo_fit.num_acts - 1
    assert demo_fit.names[0] == "0"


def test_the_chains_are_compared_on_merged_acts_and_not_on_a_cut_of_that_size(demo_fit):
    merged = demo_fit.merge(*range(1, demo_fit.num_acts))
    labels = merged.act_of_state[merged.states]
    expected = act_agreement(merged.data, merged.draws, 2, tuple(merged.encoder.views), labels)
    assert merged.diagnosis.acts == expected != demo_fit.cut(2).diagnosis.acts
    assert demo_fit.rename({0: "a"}).diagnosis.acts == demo_fit.diagnosis.acts


def test_names_reach_predictions_saved_files_and_the_report(demo_corpus, demo_fit, tmp_path):
    demo_fit.merge(0, 1, name="=quux").save(tmp_path)
    assert "=quux" in set(dialact.load(tmp_path).predict(demo_corpus).assignments["cluster"])
    assert "'=quux" in set(pd.read_csv(tmp_path / "assignments.csv")["cluster"])
    for name in ("summary.json", "report.html"):
        assert "=quux" in (tmp_path / name).read_text(encoding="utf-8")


def test_a_cut_keeps_only_the_names_that_still_fit(demo_fit):
    named = demo_fit.rename({act: f"act {act}" for act in range(demo_fit.num_acts)})
    assert named.cut(named.num_acts).names == named.names
    assert named.cut(1).names == ("0",)


def test_a_longer_run_keeps_the_users_acts(demo_fit):
    named = demo_fit.cut(3).rename({0: "a", 1: "b", 2: "c"})
    longer = named.extend(10)
    assert set(longer.names) == {"a", "b", "c"}
    assert np.mean(longer.assignments["cluster"] == named.assignments["cluster"]) > 0.9


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([([999], "x")], "no act 999"),
        ([([-1], "x")], "no act -1"),
        ([([0], "x"), ([1], "x")], "Two acts"),
        ([([0, 1], None), ([1, 2], None)], "twice"),
        ([([0], " ")], "some text"),
        ([([], None)], "which acts"),
    ],
)
def test_unclear_requests_are_refused(demo_fit, groups, message):
    with pytest.raises(InputError, match=message):
        demo_fit.regroup(groups)


def test_a_name_that_is_another_acts_number_is_not_confused_with_it():
    grouping = Grouping(np.arange(3), {0: "2"}, edited=True)
    assert grouping.names == ("2", "1", "#2")
    assert (grouping.find("2"), grouping.find(2)) == (0, 2)


@pytest.fixture(scope="module")
def pinned(demo_corpus):
    table = demo_corpus.table
    rows = np.random.default_rng(0).choice(len(table), 40, replace=False)
    return table.assign(known=table["act"].iloc[rows]), rows


@pytest.fixture(scope="module")
def pinned_fit(pinned):
    return dialact.fit(pinned[0], pins="known", chains=2, sweeps=40)


def test_pinned_rows_keep_their_labels_at_every_cut(pinned, pinned_fit):
    table, rows = pinned
    for fit in (pinned_fit, pinned_fit.cut(1), pinned_fit.cut(pinned_fit.num_states)):
        assert fit.assignments["cluster"].iloc[rows].tolist() == table["act"].iloc[rows].tolist()


def test_pinned_rows_are_left_out_of_the_scores(demo_corpus, pinned, pinned_fit):
    free = np.delete(np.arange(len(demo_corpus)), pinned[1])
    assert pinned_fit.scores == scores(pinned_fit.labels[free], demo_corpus.reference[free])


def test_pins_by_row_are_the_same_as_pins_by_column(demo_corpus, pinned, pinned_fit):
    fit = dialact.fit(demo_corpus, pins=pinned[0]["known"].dropna().to_dict(), chains=1, sweeps=1)
    assert fit.taught == pinned_fit.taught


@pytest.mark.parametrize(
    ("pins", "message"), [("nope", "no column"), ({}, "nothing to pin"), ({-1: "x"}, "Row -1")]
)
def test_bad_pins_are_refused(demo_corpus, pins, message):
    with pytest.raises(InputError, match=message):
        dialact.fit(demo_corpus, pins=pins)
