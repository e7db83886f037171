import json

import numpy as np
import pandas as pd
import pytest
from made_up_fits import AWKWARD, settled_fit, table_of

import dialact
from dialact import InputError
from dialact.export import export_fit

TEXTS = ["=1+1", "-- yeah", "007", *AWKWARD[:3]] * 10


@pytest.fixture(scope="module")
def fit():
    """Three dialogues, whose rows are interleaved. Acts 0, 1 and 2 come in turn in each."""
    rows = np.arange(60)
    table = table_of(TEXTS).assign(
        dialogue=np.array(["a", "b", "é"])[rows % 3],
        quality=np.array(["good", "poor", None])[rows % 3],
        score=np.where(rows == 1, np.nan, rows / 3),
        day=pd.Timestamp("2020-01-02") + pd.to_timedelta(rows, "D"),
    )
    return settled_fit(table, np.tile(np.arange(20) % 3, 3)).rename({0: "=first"})


def utterances(folder):
    return list(map(json.loads, (folder / "utterances.jsonl").read_text("ascii").splitlines()))


def test_a_workbook_has_exact_text_and_sheets_that_join(fit, tmp_path):
    export_fit(fit, tmp_path / "acts.xlsx")
    sheets = pd.read_excel(tmp_path / "acts.xlsx", None, dtype=object, engine="openpyxl")
    assert list(sheets) == ["utterances", "acts", "transitions", "notes"]
    assert sheets["utterances"]["text"].tolist() == TEXTS
    sizes = sheets["acts"].set_index("cluster")["utterances"].to_dict()
    assert sizes == sheets["utterances"]["cluster"].value_counts().to_dict()
    moves = [["=first", "1", 21, 1], ["1", "2", 18, 1], ["2", "=first", 18, 1]]
    assert sheets["transitions"].to_numpy().tolist() == moves


def test_parquet_keeps_the_types(fit, tmp_path):
    export_fit(fit, tmp_path / "acts.parquet")
    table = pd.read_parquet(tmp_path / "acts.parquet")
    assert [table[name].dtype.kind for name in ("confidence", "score", "day")] == ["f", "f", "M"]
    assert table["text"].tolist() == TEXTS
    assert table["cluster"].tolist() == fit.assignments["cluster"].tolist()


def test_a_convokit_corpus_has_threads_and_an_index_of_its_metadata(fit, tmp_path):
    export_fit(fit, tmp_path / "corpus")
    rows = utterances(tmp_path / "corpus")
    assert rows[20:22] == [
        {
            "id": str(row),
            "conversation_id": "b",
            "speaker": fit.assignments["speaker"][row],
            "text": TEXTS[row],
            "reply-to": parent,
            "timestamp": position,
            "meta": {
                "cluster": act,
                "confidence": 1,
                "quality": "poor",
                "score": score,
                "day": day,
            },
            "vectors": [],
        }
        for row, parent, position, act, score, day in [
            (1, None, 0, "=first", None, "2020-01-03 00:00:00"),
            (4, "1", 1, "1", 4 / 3, "2020-01-06 00:00:00"),
        ]
    ]
    index, conversations = (
        json.loads((tmp_path / "corpus" / f"{name}.json").read_text())
        for name in ("index", "conversations")
    )
    assert list(index["utterances-index"]) == list(rows[0]["meta"])
    assert index["utterances-index"]["score"] == ["<class 'float'>"]
    assert [each["meta"] for each in conversations.values()] == [
        {"quality": quality} for quality in ("good", "poor", None)
    ]


def test_a_corpus_from_convokit_keeps_its_ids_replies_and_times(tmp_path):
    given = [("u1", None, 100), ("u2", "u1", 105), ("u3", "u1", 109)]
    table = pd.DataFrame(given, columns=["id", "reply_to", "timestamp"])
    table = table.assign(dialogue="u1", speaker="A", text="hello")
    export_fit(settled_fit(table, [0, 0, 1]), tmp_path)
    rows = utterances(tmp_path)
    assert [(row["id"], row["reply-to"], row["timestamp"]) for row in rows] == given
    assert list(rows[0]["meta"]) == ["cluster", "confidence"]


@pytest.mark.parametrize("name", ["acts.xlsx", "acts.parquet", "acts.tsv", "corpus"])
def test_the_command_exports_what_can_be_read_again(command, fit, tmp_path, name):
    fit.save(tmp_path / "fit", report=False)
    arguments = ["export", tmp_path / "fit", "-o", tmp_path / name]
    assert command(*arguments)[0] == 0
    assert "--overwrite" in command(*arguments)[2]
    assert command(*arguments, "--overwrite")[0] == 0
    corpus = dialact.read(tmp_path / name)
    assert corpus.table["dialogue"][corpus.order].tolist() == sorted(fit.corpus.table["dialogue"])


def test_an_export_replaces_neither_a_fits_file_nor_another_corpus(fit, tmp_path):
    fit.save(tmp_path, report=False)
    (tmp_path / "utterances.jsonl").write_text("mine")
    for path, message in [
        (tmp_path / "assignments.csv", "saved fit"),
        (tmp_path, "not dialact's"),
        (tmp_path / "acts.xls", "must end in"),
    ]:
        with pytest.raises(InputError, match=message):
            export_fit(fit, path, overwrite=True)
    assert (tmp_path / "utterances.jsonl").read_text() == "mine"
