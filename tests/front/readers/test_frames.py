import datetime
import sys

import openpyxl
import pandas as pd
import pytest

from dialact.readers import read

HEADER = ["Dialogue", "Speaker", "Text"]


@pytest.fixture
def workbook(tmp_path):
    def workbook(hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_sheet_with_a_title_and_typed_cells_reads_like_its_export(workbook, spoken):
    late, early = datetime.datetime(2024, 1, 10, 9), datetime.datetime(2024, 1, 9, 10)
    rows = [[], ["Transcript"], [*HEADER, "Time"], [1, "A", 42, late], [], [1, "B", "007", early]]
    corpus = read(workbook(calls=[[None, *row] for row in rows]))
    assert spoken(corpus, "dialogue", "text") == [[("1", "007"), ("1", "42")]]


def test_every_visible_sheet_of_utterances_is_read(workbook, spoken):
    path = workbook(
        about=[["Transcript"], ["Made in March"]],
        may=[HEADER, [1, "A", "a"]],
        empty=[],
        june=[HEADER, [1, "A", "b"]],
        old=[HEADER, [1, "A", "c"]],
        hidden=["old"],
    )
    corpus = read(path)
    assert spoken(corpus, "dialogue", "text") == [[("book/may/1", "a")], [("book/june/1", "b")]]
    assert corpus.notes[0] == "Left out: 1 hidden sheet."
    assert "sheet 'about'" in corpus.notes[1]
    assert spoken(read(path, sheet="old"), "text") == [["c"]]


def test_workbook_errors_name_the_sheet_and_row(workbook, refusal, write):
    path = workbook(calls=[[], [], HEADER, [1, "A", "a"], [1, "A", "b"], [None, "B", "c"]])
    assert "sheet 'calls', row 6" in refusal(path)
    assert "its sheets are 'calls'" in refusal(path, sheet="other")
    assert "its columns are 'id', 'said'" in refusal(workbook(calls=[["id", "said"], [1, "a"]]))
    assert "no utterances" in refusal(workbook(calls=[]))
    assert "cannot be read as a workbook" in refusal(write("bad.xlsx", "text\nhi\n"))


def test_parquet_holds_rows_or_lists_of_messages(tmp_path, spoken, refusal, write):
    pytest.importorskip("pyarrow")
    big = 2**60
    ids = pd.array([big + 1, big, None], "Int64")
    pd.DataFrame({"text": ["NA", None, "c"], "n": ids}).to_parquet(tmp_path / "rows.parquet")
    assert spoken(read(tmp_path / "rows.parquet"), "text", "n") == [
        [("NA", big + 1), ("", big), ("c", pd.NA)]
    ]
    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]
    pd.DataFrame({"messages": [messages] * 2}).to_parquet(tmp_path / "chats.parquet")
    assert spoken(read(tmp_path / "chats.parquet")) == [[("user", "Hi")]] * 2
    assert "cannot be read as a Parquet file" in refusal(write("bad.parquet", "text\nhi\n"))


def test_a_missing_extra_says_how_to_install_it(write, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install '.[parquet]'" in refusal(write("a.parquet", ""))


def test_merged_cells_run_down_but_a_merged_text_is_said_once(tmp_path, spoken):
    book = openpyxl.Workbook()
    for row in [["Calls"], HEADER, [1, "A", "a"], [], [None, None, "b"], [None, None, "c"]]:
        book.active.append([None, *row])
    for cells in ("B1:D1", "B3:B6", "C3:C5", "D3:D4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert spoken(read(tmp_path / "a.xlsx")) == [[("A", "a"), ("A", "b"), ("", "c")]]


def test_an_error_cell_is_named_where_it_would_be_speech(workbook, refusal):
    rows = [[], [None, *HEADER, "Score"], [None, 1, "A", "a", "#DIV/0!"]]
    assert read(workbook(calls=rows)).table["Score"].tolist() == ["#DIV/0!"]
    assert "cell D4 holds" in refusal(workbook(calls=[*rows, [None, 1, "A", "#NAME?"]]))
