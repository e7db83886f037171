import json

import numpy as np
import pandas as pd
import pytest

import dialact
from dialact.models.errors import InputError
from dialact.tables import write_table

TABLE = pd.DataFrame(
    {
        "text": ["=1+1", "b", "c", "d", "e", "f"],
        "cluster": ["x", "x", "x", "y", "y", "z"],
        "act": ["NA", "NA", "ask", "ask", "ask", ""],
    }
)


@pytest.mark.parametrize(
    "arguments",
    [
        (TABLE,),
        (TABLE[["cluster"]], TABLE[["act"]]),
        ([7, 7, 7, -1, -1, 0], ["a", "a", "b", "b", "b", None]),
        (TABLE["cluster"], pd.Series([1, 1, 2, 2, 2, np.nan])),
        (np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 1, -1])),
    ],
)
def test_every_form_of_input_gives_the_same_scores(arguments):
    scores = dialact.evaluate(*arguments)
    assert (scores["purity"], scores["pairwise_f"]) == (0.8, 0.5)
    assert (scores["num_scored"], scores["num_clusters"], scores["num_acts"]) == (5, 2, 2)


def test_the_command_joins_a_spreadsheet_safe_table_to_its_labels(tmp_path, command):
    write_table(TABLE[["text", "cluster"]].rename(columns={"cluster": "Topic"}), tmp_path / "a.csv")
    TABLE[["text", "act"]].to_csv(tmp_path / "b.tsv", sep="\t", index=False)
    words = ["evaluate", tmp_path / "a.csv", "--labels", tmp_path / "b.tsv"]
    words += ["--cluster-column", "topic", "-o", tmp_path / "scores.json"]
    assert "2 clusters against 2 acts, on 5 of 6 utterances" in command(*words)[1]
    assert "exists" in command(*words)[2]
    assert json.loads((tmp_path / "scores.json").read_text())["purity"] == 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TABLE, TABLE[::-1]), "Row 1 has a different text"),
        ((TABLE, TABLE[:5]), "6 assignments but 5"),
        ((TABLE.drop(columns="act"),), "no label column"),
        ((TABLE.drop(columns="cluster"),), "no column 'cluster'"),
        ((TABLE.assign(act=""),), "No utterance has a label"),
        ((TABLE.assign(cluster=["x", "", "x", "y", "y", "z"]),), "Row 2 .* no cluster"),
        ((np.zeros((6, 2)), TABLE), "one cluster for each"),
    ],
)
def test_labels_that_do_not_fit_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        dialact.evaluate(*arguments)


def test_pinned_rows_are_not_scored(tmp_path):
    lines = [("a", "where is it ?", "ask"), ("b", "over there .", "tell")]
    pins = {0: "ask", 1: "tell", 2: "ask"}
    fit = dialact.fit([lines] * 20, model="dpmm", pins=pins, chains=1, sweeps=4)
    fit.save(tmp_path / "fit", report=False)
    for source in (fit, tmp_path / "fit", tmp_path / "fit" / "assignments.csv"):
        assert dialact.evaluate(source)["num_scored"] == 37
