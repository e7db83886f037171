"""Adding dialogues to a fit."""

import numpy as np
import pandas as pd
import pytest
from made_up_fits import settled_fit, table_of

import dialact
from dialact import InputError
from dialact.pipeline.enlarging import enlarged

PLANTED = ["Blimey, {} wow!", "Crikey, {} wow!", "Blimey, crikey, {}!"]


@pytest.fixture(scope="module")
def arrivals(demo_corpus):
    """Twenty of the demo's dialogues again, under the same ids, with a new act in them."""
    table = demo_corpus.table
    table = table[table["dialogue"] <= "call-020"].copy()
    rows, words = table.index[3::11], ["gosh", "golly", "heavens", "zounds"]
    table.loc[rows, "text"] = [PLANTED[row % 3].format(words[row % 4]) for row in range(len(rows))]
    table.loc[rows, "act"] = "planted"
    return table


@pytest.fixture(scope="module")
def earlier(demo_fit, demo_corpus):
    labels = demo_corpus.table["act"].iloc[::40]
    return demo_fit.rename({0: "largest"}).teach(labels[labels.isin(["yes", "no"])])


@pytest.fixture(scope="module")
def updated(earlier, arrivals):
    return earlier.update(arrivals)


def test_the_old_rows_acts_and_labels_stay(earlier, updated):
    np.testing.assert_array_equal(updated.labels[: len(earlier.corpus)], earlier.labels)
    assert updated.names[: earlier.num_acts] == earlier.names
    assert updated.taught == earlier.taught
    assert updated.corpus.num_dialogues == earlier.corpus.num_dialogues + 20


def test_the_planted_act_is_new_and_the_other_rows_take_old_acts(earlier, updated, arrivals):
    later, is_planted = updated.labels[len(earlier.corpus) :], arrivals["act"] == "planted"
    assert np.mean(np.isin(later, updated.new_acts) == is_planted) > 0.99
    assert np.mean((later == earlier.labels[: len(later)])[~is_planted]) > 0.9
    assert updated.rename({updated.names[-1]: "oath"}).new_acts == updated.new_acts


def test_the_command_saves_elsewhere_and_says_what_is_new(
    command, earlier, updated, arrivals, tmp_path, monkeypatch
):
    monkeypatch.setattr(dialact.Fit, "update", lambda *_, **__: updated)
    earlier.save(tmp_path / "old", report=False)
    arrivals.to_csv(tmp_path / "new.csv", index=False)
    words = ["update", tmp_path / "old", tmp_path / "new.csv", "--no-report", "-o"]
    assert "--overwrite" in command(*words, tmp_path / "old")[2]
    assert "wow" in command(*words, tmp_path / "both")[1]
    assert dialact.load(tmp_path / "both").new_acts == updated.new_acts


def test_an_export_that_overlaps_adds_only_what_is_new():
    table = table_of([f"line {row}" for row in range(30)])
    fit = settled_fit(table.iloc[[*range(6), *range(10, 20)]], np.arange(16) % 2)
    corpus = enlarged(fit, dialact.read(table), None, lambda _: None).corpus
    assert corpus.in_dialogue_order(corpus.table["text"]).tolist() == table["text"].tolist()
    pd.testing.assert_frame_equal(corpus.table.iloc[:16], fit.corpus.table)
    with pytest.raises(InputError, match="nothing to add"):
        fit.update(fit.corpus.table.assign(dialogue=lambda rows: "x" + rows["dialogue"]))


def test_a_fit_of_counts_is_updated_with_counts():
    counts = np.kron(np.eye(2, dtype=int), np.full((20, 2), 3))
    fit = dialact.fit(counts, "kmeans", num_clusters=2)
    np.testing.assert_array_equal(fit.update(counts[15:25]).labels[40:], fit.labels[15:25])
