import csv
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from dialact import InputError, tables
from dialact.tables import write_table

FORMULAS = ["=1+1", "+44 20", "-- yeah", "@home", "\t=1", " =1"]
TEXTS = st.lists(st.text("=+-@\"',;\t\r\n aé日1<&\x1b", min_size=1), min_size=1, max_size=8)


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_cells_and_headers_that_a_spreadsheet_would_run_stay_text(tmp_path, dtype):
    texts = [*FORMULAS, "-5", "a=b", "NA"]
    frame = pd.DataFrame({"=name": pd.Series(texts, dtype=dtype), "number": -1.5})
    write_table(frame, tmp_path / "out.csv")
    header, *rows = read_rows(tmp_path / "out.csv")
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert {row[1] for row in rows} == {"-1.5"}
    assert frame["=name"].tolist() == texts


@settings(derandomize=True, deadline=None, max_examples=50)
@given(TEXTS, st.sampled_from(["any.csv", "any.tsv"]))
def test_any_text_keeps_its_row_and_gains_at_most_an_apostrophe(tmp_path_factory, texts, name):
    path = tmp_path_factory.getbasetemp() / name
    write_table(pd.DataFrame({"text": texts, "row": range(len(texts))}), path)
    for (cell, _), text in zip(read_rows(path)[1:], texts, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.startswith(("=", "+", "@"))


@pytest.mark.parametrize("names", [slice(None), ["missing"]])
def test_a_csv_file_is_what_pandas_would_write(tmp_path, monkeypatch, names):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 2)
    days = pd.to_datetime(["2020-01-02 03:04", None, "2021-01-02 03:04"])
    columns = {
        'a "text", quoted': ["a,b", 'say "c"\n', "d\0e"],
        "missing": pd.array([None, "", "x"], "string"),
        "mixed": [1, True, [2.5, "a"]],
        "integer": [-1, 2**62, 3],
        "maybe": pd.array([1, None, 3], "Int64"),
        "double": [0.1 + 0.2, np.nan, 1e-20],
        "single": np.float32([0.1, np.inf, 1]),
        "flag": [True, False, True],
        "kind": pd.Categorical(["a", None, "b,"]),
        "day": days,
        "zoned": days.tz_localize("Asia/Tokyo"),
    }
    frame = pd.DataFrame(columns).loc[:, names]
    write_table(frame, tmp_path / "out.csv")
    expected = frame.to_csv(index=False, lineterminator="\r\n")
    assert (tmp_path / "out.csv").read_bytes().decode() == expected


@settings(derandomize=True, deadline=None, max_examples=20)
@given(TEXTS)
@example(["<r>a & b</r>", "_x0041_", "{=1+1}", "007", "https://example.org", "#N/A"])
def test_a_workbook_and_a_parquet_file_give_back_the_exact_text(tmp_path_factory, texts):
    folder, frame = tmp_path_factory.getbasetemp(), pd.DataFrame({"text": texts})
    write_table(frame, folder / "any.XLSX")
    write_table(frame, folder / "any.parquet")
    with CalamineWorkbook.from_path(folder / "any.XLSX") as workbook:
        assert [
            row[0]
            for row in workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
        ] == texts
    assert pd.read_parquet(folder / "any.parquet")["text"].tolist() == texts


def test_a_workbook_keeps_each_type_that_excel_holds_exactly(tmp_path):
    day = datetime(2020, 1, 2, 3, 4)
    cells = {"=text": "=1+1", "share": 0.25, "count": 3, "yes": True, "day": day, "none": np.nan}
    inexact = {"id": 1234567890123456789, "zoned": pd.Timestamp(day, tz="UTC"), "list": [1]}
    write_table(pd.DataFrame([cells | inexact]), tmp_path / "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["utterances"].rows
    assert {cell.data_type for cell in (*header, row[0])} == {"s"}
    expected = [*(cells | {"none": None}).values(), *map(str, inexact.values())]
    assert [cell.value for cell in row] == expected


def test_a_named_index_is_written_and_no_other(tmp_path):
    index = pd.MultiIndex.from_arrays([[7, 7], [1, 2]], names=["call", None])
    write_table(pd.DataFrame({"text": ["a", "b"]}, index), tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv") == [["text", "call"], ["a", "7"], ["b", "7"]]


def test_a_parquet_column_of_mixed_types_becomes_text(tmp_path):
    write_table(pd.DataFrame({"mixed": [1, "a", None], 0: [1, 2, 3]}), tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert table["mixed"].fillna("").tolist() == ["1", "a", ""]
    assert table["0"].tolist() == [1, 2, 3]


def test_what_a_workbook_cannot_hold_is_refused_and_never_cut_short(tmp_path):
    long = pd.DataFrame({"text": ["a", "a" * (tables.CELL_LENGTH + 1)]})
    with pytest.raises(InputError, match="Row 2 of 'text'"):
        write_table(long, tmp_path / "out.xlsx")
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table(pd.DataFrame({"row": range(tables.SHEET_ROWS)}), tmp_path / "out.xlsx")
    assert not any(tmp_path.iterdir())
