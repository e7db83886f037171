import argparse
import gzip
import subprocess
import sys

import pytest

from dialact.commands.flags.inputs import add_input_arguments, input_options, read_input
from dialact.readers import files, read, table

RESULT = "dialogue,speaker,text,cluster,confidence\n1,A,old,0,1.0\n"


@pytest.fixture
def folder(write, tmp_path):
    for name in ("call10.txt", "call2.txt", "more/call1.txt"):
        write(name, f"Ann: {name}\n")
    for name in ("README.txt", "LICENSE", ".hidden.txt", ".git/a.txt", "~$a.xlsx", "audio.wav"):
        write(name, "Note: not speech\n")
    write("out/summary.json", "{}")
    write("out/assignments.csv", RESULT)
    for name in ("comparison.csv", "comparison.json", "p/settings.json", "p/finished/a.json"):
        write(name, "{}")
    write("predicted.csv", "\ufeff" + RESULT)
    return tmp_path


def test_a_folder_gives_its_transcripts_in_natural_order_and_nothing_else(folder):
    corpus = read(folder)
    assert corpus.table["dialogue"].tolist() == ["call2", "call10", "more/call1"]
    assert "not transcripts" in corpus.notes[0]
    assert "own results" in corpus.notes[1]


def test_globs_and_the_shells_expansion_agree_with_the_folder(folder):
    expected = read(folder).table["text"].tolist()
    assert read(folder / "**/*.txt").table["text"].tolist() == expected
    assert read(folder / "**").table["text"].tolist() == expected
    assert sorted(read(*folder.glob("[!.]*")).table["text"]) == sorted(expected)


def test_a_file_is_read_once_however_it_is_reached(folder):
    (folder / "more/loop").symlink_to(folder)
    assert len(read(folder, folder / "call2.txt")) == 3


def test_transcripts_may_share_a_folder_with_results(folder, write):
    write("out/call.txt", "Ann: hi\n")
    write("out/report.html", "Note: not speech\n")
    assert read(folder / "out", format="plain").table["text"].tolist() == ["hi"]


def test_results_can_be_read_when_named_alone(folder):
    assert read(folder / "out/assignments.csv").table["input_cluster"].tolist() == ["0"]


def test_files_of_one_name_stay_apart(write, tmp_path):
    write("a.csv", "text\nhi\n")
    write("a.txt", "Ann: ho\n")
    assert read(tmp_path).table["dialogue"].tolist() == ["a.csv", "a.txt"]


def test_the_format_option_reads_any_name(write, refusal):
    path = write("chat [1].log", "Ann: hi\n")
    assert "--format" in refusal(path)
    assert len(read(path, format="plain")) == 1


def test_missing_and_damaged_files_are_refused(write, refusal, tmp_path):
    assert "Found no transcripts" in refusal(tmp_path)
    assert "No file or folder matches" in refusal(tmp_path / "absent.csv")
    assert "No file or folder matches" in refusal("")
    assert "cut short" in refusal(write("a.csv.gz", gzip.compress(b"text\nhi\n")[:-9]))


def test_input_past_the_limits_is_refused(write, refusal, monkeypatch):
    content = b"text\n" + b"hello\n" * 400_000
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    assert "past 1,000 rows" in refusal(write("a.csv", content))
    assert "past 1,000 rows" in refusal(*(write(f"{n}.csv", content[:4000]) for n in "bc"))
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    assert "more than 1 MB" in refusal(write("a.csv", content))
    assert "more than 1 MB" in refusal(write("a.csv.gz", gzip.compress(content)))
    # The size that gzip records is that of its last member alone.
    members = gzip.compress(content) + gzip.compress(b"hi\n")
    assert "more than 1 MB" in refusal(write("a.csv.gz", members))


def test_flags_reach_the_reader(write):
    parser = argparse.ArgumentParser()
    add_input_arguments(parser)
    path = str(write("a.csv", "id~said\n1~Hi. Bye.\n"))
    assert input_options(parser.parse_args([path])) == {}
    args = parser.parse_args([path, "--text-column=said", "--separator=~", "--split-sentences"])
    assert read_input(args).table["text"].tolist() == ["Hi.", "Bye."]


def test_the_flags_import_nothing_heavy():
    code = "import sys, dialact.commands.flags.inputs; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
