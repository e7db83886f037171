import numpy as np
import pandas as pd
import pytest

from dialact.readers import as_corpus, read_like
from dialact.readers.assembly.splitting import split_turn
from dialact.readers.sentences import join_pieces, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Lee paid $3.50, e.g. for tea.", "So did I.", "Really?!"],
        ["ok.", "what now?", "well... maybe"],
        ['"Stop!" he said.', '"Why?"', "See x.org/a?b=1"],
        ["¿ Desea algo más ? .", "No ."],
        ["1. Boil it.", "2. Eat it."],
        ["यह ठीक है।", "क्या?"],
        [""],
    ],
)
def test_sentences_end_at_their_stops_only(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_japanese_needs_no_spaces_and_a_line_break_ends_a_sentence():
    assert split_sentences("はい。「本当？」と聞いた\nそう") == [
        "はい。",
        "「本当？」と聞いた",
        "そう",
    ]
    assert join_pieces("それは", "本当") == "それは本当"


def test_splitting_loses_no_character_but_spaces():
    rng = np.random.default_rng(0)
    for _ in range(500):
        text = "".join(rng.choice(list('aB1 .?。"\n)'), rng.integers(20)))
        assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


def test_sentences_keep_their_turns_place_and_cells(spoken):
    columns = {"dialogue": [1, 2, 1], "turn": [2, 1, 1], "act": list("xyz")}
    frame = pd.DataFrame({"text": ["Cee. Dee.", "Eh", "Ay. Bee."], **columns})
    corpus = as_corpus(frame, split_sentences=True)
    assert spoken(corpus, "text", "act", "input_row") == [
        [("Ay.", "z", "3"), ("Bee.", "z", "3"), ("Cee.", "x", "1"), ("Dee.", "x", "1")],
        [("Eh", "y", "2")],
    ]


@pytest.mark.parametrize(
    "block",
    [
        "```js\nif (a) {\n\n  go(). Now\n} else {\n}\n```",
        "~~~\nOne. Two.\n~~~",
        "| A. | B |\n|---|---|\n| One. | Two. |",
        "- One. More.\n- Two.\n  - Nested.",
        "1. One.\n\n   ```\n   code\n   ```\n\n2. Two.",
        "• One.\n• Two.",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_code_block_table_or_list_is_one_unit(block, gap):
    assert split_turn(f"Sure. Try this:{gap}{block}{gap}Good? Bye.") == [
        *["Sure.", "Try this:", block, "Good?", "Bye."]
    ]


def test_pasted_code_and_an_unclosed_fence_stay_whole():
    code = "int a;\nif (a) {\n  b();\n} else {\n}\n\nvoid b() {\n  c();\n}"
    assert split_turn(f"Why?\n\n{code}\n\nThanks.") == ["Why?", code, "Thanks."]
    assert split_turn("So.\n```\nOne.\nTwo.") == ["So.", "```\nOne.\nTwo."]


def test_blocks_lose_no_character_but_spaces():
    rng = np.random.default_rng(0)
    pieces = [
        "\n",
        "\n",
        "\r\n",
        "```",
        "- ",
        "1. ",
        "|",
        "|---|",
        "    ",
        "a.",
        " B",
        "};",
        "[x]: y",
        "> ",
    ]
    for _ in range(500):
        text = "".join(rng.choice(pieces, rng.integers(20)))
        assert "".join("".join(split_turn(text)).split()) == "".join(text.split())


def test_new_input_is_cut_as_a_corpus_was():
    turns = [["Hi. Bye."]]
    cut = as_corpus(turns, split_sentences=True)
    assert len(read_like(cut, turns)) == len(read_like(cut, as_corpus(turns))) == 2
    assert len(read_like(cut, turns, split_sentences=False)) == 1
    assert len(read_like(as_corpus(turns), turns)) == 1
