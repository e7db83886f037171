import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialact.files import refuse_existing, replacing, write_csv, write_json
from dialact.models.errors import InputError
from dialact.terminal import plain, table


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_cells_and_headers_that_a_spreadsheet_would_run_stay_text(tmp_path, dtype):
    texts = ["=1+1", "+44 20", "-- yeah", "@home", "\t=1", " =1", "-5", "a=b", "NA"]
    frame = pd.DataFrame({"=name": pd.Series(texts, dtype=dtype), "number": -1.5})
    write_csv(frame, tmp_path / "out.csv")
    header, *rows = read_rows(tmp_path / "out.csv")
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert {row[1] for row in rows} == {"-1.5"}
    assert frame["=name"].tolist() == texts


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("=+-@\"',;\r\n aé日1"), min_size=1, max_size=8))
def test_any_text_keeps_its_row_and_gains_at_most_an_apostrophe(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(pd.DataFrame({"text": texts, "row": range(len(texts))}), path)
    for (cell, _), text in zip(read_rows(path)[1:], texts, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.startswith(("=", "+", "@"))


def test_json_is_strict(tmp_path):
    write_json({"a": np.array([1.0, np.nan]), "b": (np.int8(1), float("inf"))}, tmp_path / "x.json")
    assert json.loads((tmp_path / "x.json").read_text()) == {"a": [1.0, None], "b": [1, None]}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "x.txt"
    path.write_text("old")

    def fail():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("x.txt", "old")]


def test_an_existing_file_is_refused_unless_it_may_be_replaced(tmp_path):
    (tmp_path / "x").touch()
    refuse_existing(tmp_path / "x", overwrite=True)
    with pytest.raises(InputError, match="--overwrite"):
        refuse_existing(tmp_path / "x", overwrite=False)
    with pytest.raises(InputError, match="folder"):
        refuse_existing(tmp_path, overwrite=True)


def test_terminal_text_has_no_control_characters():
    assert plain("a\x1b[2Jb\r\nc\x9b\u202e") == r"a\x1b[2Jb c\x9b\u202e"


def test_wide_characters_are_cut_and_aligned_by_their_cells():
    assert plain("日本語です", 7) == "日本語…"
    assert table([["日本", "a"], ["x", "b"]]) == "日本  a\nx     b"
