import json
from pathlib import Path

import pandas as pd
import pytest

import dialact
from dialact.readers import read

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_bytes())
# What a refusal must offer, and the options that then give the right result.
REFUSED = {
    "aws_transcribe.json": ("--query", None),
    "deepgram.json": ("'results.utterances'", {"query": "results.utterances"}),
    "pairs_under_other_key.json": ("'[].original'", {"query": "[].original"}),
    "turn_restarts_interleaved.csv": ("--order-column", {"order_column": "none"}),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_input_gives_its_right_result(name, spoken, refusal):
    expected, (offer, options) = EXPECTED[name], REFUSED.get(name, (None, {}))
    if offer:
        assert expected["may_refuse"]
        assert offer in refusal(INPUTS / name)
    if options is None:
        return
    dialogues = spoken(read(INPUTS / name, **options))
    assert len(dialogues) == expected["dialogues"]
    turns = [turn for dialogue in dialogues for turn in dialogue]
    for (speaker, text), turn in zip(turns, expected["turns"], strict=True):
        right_speaker, right_text = turn.split("|", 1)
        assert right_speaker in ("*", speaker)
        assert right_text in ("*", " ".join(text.split()))


def test_dialacts_own_csv_is_read_without_its_protective_apostrophes(spoken):
    corpus = read(INPUTS / "other/apostrophes_kept_on_reread.csv")
    assert spoken(corpus, "dialogue", "speaker", "text") == [
        [("-a", "@bob", "- yes"), ("-a", "@ann", "+1")]
    ]


def test_a_label_of_whole_dialogues_is_another_column():
    path = INPUTS / "other/label_per_dialogue.csv"
    corpus = read(path)
    assert corpus.label_column is None
    assert "".join(corpus.table["label"]) == "bbbaaabbb"
    assert read(path, label_column="label").reference_names == ("a", "b")
    table = corpus.table.assign(cluster=range(9))
    with pytest.raises(dialact.InputError, match="never changes within a dialogue"):
        dialact.evaluate(table)


def test_a_frame_of_content_blocks_is_read_as_its_file_is():
    path = INPUTS / "other/dataframe_two_content_blocks_crash.parquet"
    pd.testing.assert_frame_equal(read(pd.read_parquet(path)).table, read(path).table)


def test_an_error_in_a_workbook_is_refused_with_its_cell(refusal):
    assert "cell C2 holds the error #NAME?" in refusal(
        INPUTS / "other/excel_error_cell_as_speech.xlsx"
    )
