import json

import numpy as np
import pytest

from dialact.files import replacing, write_json
from dialact.terminal import plain, table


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


def test_terminal_text_has_no_control_characters():
    assert plain("a\x1b[2Jb\r\nc\x9b\u202e") == r"a\x1b[2Jb c\x9b\u202e"


def test_wide_characters_are_cut_and_aligned_by_their_cells():
    assert plain("日本語です", 7) == "日本語…"
    assert table([["日本", "a"], ["x", "b"]]) == "日本  a\nx     b"
    assert table([["e\u0301", "007"], ["x", "1e5"]]) == "e\u0301  007\nx  1e5"
