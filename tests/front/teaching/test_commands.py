"""Teaching in the terminal and through a spreadsheet."""

import io
import re

import pandas as pd
import pytest
from made_up_fits import AWKWARD, settled_fit, table_of

import dialact
from dialact.teaching.pending import Pending
from dialact.teaching.sheets import read_answers, respellings

TEXTS = [f"{text} {word}" for word in "abcdefgh" for text in ["=1+1 yes", *AWKWARD]]


@pytest.fixture(scope="module")
def small_fit():
    return settled_fit(table_of(TEXTS), [0, 1, 2, 3, 4] * 8)


@pytest.fixture
def folder(small_fit, tmp_path):
    small_fit.save(tmp_path / "fit", report=False)
    return tmp_path / "fit"


@pytest.fixture
def sitting(command, folder, monkeypatch):
    """Type these lines at the prompt, and return the rows that were shown and the output."""

    def run(*lines, flags=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, output, _ = command("teach", folder, "--no-report", *flags)
        assert status == 0
        return [int(row) for row in re.findall(r"^Row (\d+)", output, re.M)], output

    return run


def test_keys_names_undo_and_skip(sitting, folder):
    lines = ["ask", "tell", "wrong", "/u", "1", "/s", "77", "TELL", "=77", "/q"]
    shown, output = sitting(*lines)
    rows = list(dict.fromkeys(shown))
    expected = {rows[0]: "ask", rows[1]: "tell", rows[2]: "ask", rows[4]: "tell", rows[5]: "77"}
    assert dialact.load(folder).taught == expected
    assert "No label has the key 77" in output
    assert "\x1b" not in output
    assert not list(folder.glob("*answers*"))


def test_enter_takes_the_guess_and_asking_ends_with_the_rows(sitting, folder, small_fit):
    small_fit.rename({2: "named"}).save(folder, overwrite=True, report=False)
    sitting("/s", *[""] * 20, flags=["--acts", "named"])
    assert list(dialact.load(folder).taught.values()) == ["named"] * 7


def test_answers_outlast_a_crash(sitting, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(dialact.Fit, "save", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            sitting("first", "second")
    assert "Took up 2 answers" in sitting("third")[1]
    assert sorted(dialact.load(folder).taught.values()) == ["first", "second", "third"]


def test_answers_left_from_another_fit_are_not_taken_up(command, folder):
    Pending(folder, dialact.read(table_of(["other"] * 9))).write({3: "x"})
    assert "does not hold answers for this fit" in command("teach", folder)[2]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_sheet_is_filled_in_sorted_and_taught(command, folder, tmp_path, suffix):
    path, is_csv = tmp_path / f"ask{suffix}", suffix == ".csv"
    assert command("suggest", folder, "-o", path, "-n", 40)[0] == 0
    assert "has no labels" in command("teach", folder, path)[2]
    assert "--overwrite" in command("suggest", folder, "-o", path)[2]
    sheet = pd.read_csv(path) if is_csv else pd.read_excel(path, engine="openpyxl")
    sheet = sheet.sort_values("row")
    sheet["label"] = ["yes", "Yes ", "yes", "no", "no"] + [None] * 35
    sheet = sheet.rename(columns=str.title)
    sheet.to_csv(path, sep=";", index=False) if is_csv else sheet.to_excel(path, index=False)
    status, output, _ = command("teach", folder, path, "--only-taught", "--no-report")
    assert (status, "Took the label 'Yes' to be 'yes'" in output) == (0, True)
    assert dialact.load(folder).taught == {0: "yes", 1: "yes", 2: "yes", 3: "no", 4: "no"}
    assert set(pd.read_csv(folder / "assignments.csv")["cluster"]) == {"yes", "no"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("row,text,label\n0,something else,x\n", "another fit"),
        ("row,label\n400,x\n", "rows are 0 to 39"),
        ("row,label\n,x\n", "not a row number"),
        ("text,label\nyes,x\n", "called 'row'"),
    ],
)
def test_a_sheet_that_does_not_fit_changes_nothing(command, folder, tmp_path, content, message):
    (tmp_path / "ask.csv").write_text(content)
    before = (folder / "fit.npz").read_bytes()
    assert message in command("teach", folder, tmp_path / "ask.csv")[2]
    assert (folder / "fit.npz").read_bytes() == before


def test_a_sheet_is_read_as_a_spreadsheet_respells_it(tmp_path):
    corpus = dialact.read(table_of(["más"] * 1300))
    lines = ["row;text;label", "1.204;ma\u0301s;Sí.", "7;#NAME?;si\u0301", "8;MÁS;'-x"]
    (tmp_path / "ask.csv").write_text("\n".join(lines), encoding="utf-8")
    answers = read_answers(tmp_path / "ask.csv", corpus)
    assert answers == {1204: "Sí.", 7: "sí", 8: "-x"}
    assert respellings(answers, ["sí"]) == {"Sí.": "sí"}
