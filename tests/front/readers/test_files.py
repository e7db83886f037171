import argparse
import gzip
import io
import subprocess
import sys
import tracemalloc

import pandas as pd
import pytest
from format_writers import zipped

from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.readers import files, input_files, read, table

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
    assert read(*args.inputs, **input_options(args)).table["text"].tolist() == ["Hi.", "Bye."]


def test_the_flags_import_nothing_heavy():
    code = "import sys, dialact.commands.flags.inputs; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_unreadable_file_is_listed_at_once_and_a_flag_skips_them(write, refusal, tmp_path):
    write("a.csv", "item,price\ntea,2\n")
    write("b.txt", "Ann: hi\n")
    write("c.json", "{")
    write("d.zip", "no zip")
    message = refusal(tmp_path)
    assert "3 of 4 files cannot be read. Pass --skip-unreadable" in message
    assert all(
        cause in message for cause in ("a.csv has no text", "c.json, line 1", "d.zip is cut")
    )
    corpus = read(tmp_path, skip_unreadable=True)
    assert corpus.table["text"].tolist() == ["hi"]
    assert all(name in corpus.notes[0] for name in ("a.csv", "c.json", "d.zip"))
    assert "2 of 2 files" in refusal(tmp_path / "a.csv", tmp_path / "c.json", skip_unreadable=True)


def test_a_zip_is_read_as_a_folder(write):
    members = {
        "x/b10.txt": "Ann: b",
        "x/b2.txt": "Ann: a",
        "__MACOSX/x/._b2.txt": "\0",
        "x/a.jpg": "",
    }
    path = write("a.zip", zipped(members))
    assert read(path).table["dialogue"].tolist() == ["b2", "b10"]
    assert input_files(path.parent) == [path]


def test_a_dialogue_in_several_files_is_read_once(write, tmp_path):
    rows = "1,A,hi\n1,B,ho\n2,A,bye\n2,B,ta\n"
    write("a.csv", "dialogue,speaker,text\n" + rows)
    write(
        "b.csv", "call,speaker,text\n" + rows.replace("1,", "7,").replace("2,", "8,") + "9,A,new\n"
    )
    write("c.txt", "A: hi\nB:  ho\n")
    write("d.txt", "C: hi\nD: ho\n")
    corpus = read(tmp_path)
    assert corpus.table["text"].tolist() == ["hi", "ho", "bye", "ta", "new", "hi", "ho"]
    assert corpus.notes[0] == "Left out: 3 repeated dialogues."
    assert read(tmp_path, keep_duplicates=True).num_dialogues == 7


def test_a_later_export_replaces_an_earlier_one_but_a_short_coincidence_stays(write, tmp_path):
    for name, size in (("april.txt", 12), ("may.txt", 15)):
        write(f"chats/{name}", "".join(f"Ann: {n}\n" for n in range(size)))
    assert set(read(tmp_path / "chats").table["dialogue"]) == {"may"}
    write("calls/a.csv", "dialogue,text\n1,Hello?\n2,x\n2,y\n")
    write("calls/b.csv", "dialogue,text\n3,Hello?\n4,z\n4,w\n")
    assert read(tmp_path / "calls").num_dialogues == 4


@pytest.mark.parametrize(
    ("name", "head", "row", "expected"),
    [
        ("a.json.gz", b"[", b'{"text":"a"},', "past 5,000,000 rows"),
        ("a.jsonl.gz", b"", b'{"said":1}\n', "past 5,000,000 rows"),
        ("a.json.gz", b"[", b"[],", "objects, arrays or items"),
        ("a.csv.gz", b"text\n", b"a\n", "past 5,000,000 rows"),
    ],
)
def test_a_small_file_of_very_many_rows_is_refused_before_it_is_held(
    write, refusal, name, head, row, expected
):
    path = write(name, gzip.compress(head) + gzip.compress(row * 1_000_000, 1) * 73)
    tracemalloc.start()
    try:
        assert expected in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < 200 * 2**20
    finally:
        tracemalloc.stop()


def test_lines_that_each_bring_a_new_key_are_refused(write, refusal):
    path = write("a.jsonl", "".join(f'{{"text": "a", "key{n}": 1}}\n' for n in range(38_000)))
    assert "cells, the most" in refusal(path)


def test_a_prediction_in_any_format_is_passed_over(write, tmp_path):
    write("call.txt", "Ann: hi\n")
    pd.read_csv(io.StringIO(RESULT)).to_parquet(tmp_path / "predicted.parquet")
    assert read(tmp_path).table["text"].tolist() == ["hi"]
