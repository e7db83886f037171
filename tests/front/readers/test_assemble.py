import numpy as np
import pandas as pd
import pytest

from dialact.models.errors import InputError
from dialact.readers import as_corpus, read


def test_the_two_orders_undo_each_other(spoken):
    corpus = as_corpus(pd.DataFrame({"dialogue": list("babab"), "text": list("vwxyz")}))
    assert spoken(corpus, "text") == [list("vxz"), list("wy")]
    values = np.arange(10).reshape(5, 2)
    assert corpus.in_dialogue_order(values)[:, 0].tolist() == [0, 4, 8, 2, 6]
    assert np.array_equal(corpus.in_input_order(corpus.in_dialogue_order(values)), values)
    assert repr(corpus).startswith("<Corpus: 5 utterances in 2 dialogues>")


def test_flags_name_unusual_columns_and_no_column_is_lost(write):
    path = write("a.csv", "k,by,said,text,cluster,confidence\n1,A,hi,other,c1,0.5\n")
    corpus = read(
        path, dialogue_column="K", speaker_column="by", text_column="said", label_column="cluster"
    )
    assert corpus.table.iloc[0].to_dict() == {
        **{"dialogue": "1", "speaker": "A", "text": "hi"},
        **{"input_text": "other", "input_cluster": "c1", "input_confidence": "0.5"},
    }
    assert corpus.reference_names == ("c1",)


def test_a_column_can_be_switched_off(write):
    corpus = read(write("a.csv", "text,label\nhi,spam\n"), label_column="none")
    assert corpus.reference is None
    assert corpus.table["label"].tolist() == ["spam"]


def test_an_empty_label_column_scores_nothing(write):
    assert read(write("a.csv", "text,act\nhi,\n")).label_column is None


def test_missing_dialogues_and_speakers_are_noted(write, spoken):
    corpus = read(write("call.csv", "text\nhi\nho\n"))
    assert spoken(corpus, "dialogue", "speaker") == [[("call", ""), ("call", "")]]
    assert "--dialogue-column" in corpus.notes[0]
    assert "--speaker-column" in corpus.notes[1]


def test_a_bare_id_names_dialogues_only_if_it_repeats(write):
    assert read(write("a.csv", "ID,text\n1,a\n1,b\n2,c\n")).num_dialogues == 2
    assert read(write("a.csv", "ID,text\n1,a\n2,b\n3,c\n")).num_dialogues == 1


def test_a_label_that_may_be_a_gap_is_kept_and_noted(write):
    corpus = read(write("a.csv", "text,act\na,NA\nb,\nc,ask\n"))
    assert corpus.reference.tolist() == [0, -1, 1]
    assert "'NA' for a label" in corpus.notes[-1]


def test_an_id_on_the_first_row_only_runs_down(write, spoken):
    corpus = read(write("a.csv", "dialogue,text\n1,a\n,b\n2,c\n,d\n"))
    assert spoken(corpus, "text") == [["a", "b"], ["c", "d"]]


def test_a_gap_among_repeated_ids_is_refused(write, refusal):
    assert "line 4 has nothing" in refusal(write("a.csv", "dialogue,text\n1,a\n1,b\n,c\n2,d\n"))


def test_spellings_of_one_speaker_are_one_speaker(write):
    corpus = read(write("a.csv", "speaker,text\nZOË,a\nZoë ,b\nZoe\u0308,c\nZoe,d\n"))
    assert corpus.table["speaker"].tolist() == ["Zoë", "Zoë", "Zoë", "Zoe"]


def test_equal_ids_in_two_files_are_two_dialogues_with_one_label_column(write, spoken):
    first = write("a.csv", "dialogue,text,act\n1,a,x\n")
    corpus = read(first, write("b.tsv", "dialogue\ttext\tLabel\n1\tb\ty\n"), write("c.txt", "A: c"))
    assert spoken(corpus, "dialogue") == [["a/1"], ["b/1"], ["c"]]
    assert corpus.reference.tolist() == [0, 1, -1]


def test_distinct_ids_in_two_files_stay_as_they_are(write):
    corpus = read(write("a.csv", "dialogue,text\n1,a\n"), write("b.csv", "dialogue,text\n2,b\n"))
    assert corpus.table["dialogue"].tolist() == ["1", "2"]


def test_a_frame_keeps_its_values_and_is_not_changed():
    frame = pd.DataFrame(
        {
            "Dialogue": [1.0, 1.0, None, 2.0],
            "Text": ["NA", None, None, 7],
            "act": pd.Categorical(["x", None, None, "y"]),
            "score": [0.5, 1.5, None, 2.5],
        },
        index=[9, 9, 4, 1],
    )
    before = frame.copy()
    corpus = as_corpus(frame)
    assert corpus.table.to_numpy().tolist() == [
        ["1", "", "NA", "x", 0.5],
        ["1", "", "", "", 1.5],
        ["2", "", "7", "y", 2.5],
    ]
    pd.testing.assert_frame_equal(frame, before)


def test_a_frames_named_index_counts_as_columns(spoken):
    frame = pd.DataFrame({"dialogue": [1, 1, 2], "turn": [2, 1, 1], "text": list("abc")})
    assert spoken(as_corpus(frame.set_index(["dialogue", "turn"])), "text") == [["b", "a"], ["c"]]


def test_lists_take_strings_tuples_and_mappings(spoken):
    corpus = as_corpus(
        [["a", "b"], [], [("A", "c"), ("B", "d", "ask")], [{"speaker": "C", "text": "e"}]]
    )
    assert spoken(corpus) == [[("", "a"), ("", "b")], [("A", "c"), ("B", "d")], [("C", "e")]]
    assert corpus.reference.tolist() == [-1, -1, -1, 0, -1]
    assert as_corpus(corpus) is corpus
    assert spoken(as_corpus({"x": ["a"], "y": ["b"]}), "dialogue") == [["x"], ["y"]]


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        ([], {}, "no utterances"),
        (pd.DataFrame(), {}, "no utterances"),
        (["Hello", "Hi"], {}, "list of dialogues"),
        ([[3]], {}, "item 1 has the utterance '3'"),
        ([["a", {"utterance": "b"}]], {}, "its text under 'utterance'"),
        (7, {}, "from the type int"),
        ([["a"]], {"txt": "x"}, "no option 'txt'"),
        ([["a"]], {"encoding": "hex"}, "no text encoding"),
        ([["a"]], {"separator": "::"}, "one character"),
        ([["a"]], {"format": "doc"}, "format setting"),
        ([["a"]], {"speaker_column": "by"}, "no column 'by'"),
        ([["a" * 1_000_001]], {}, "the most in one utterance"),
    ],
)
def test_bad_data_or_options_are_refused(data, options, expected):
    with pytest.raises(InputError, match=expected):
        as_corpus(data, **options)


@pytest.mark.parametrize("ids", [[1, 2, 3, 3, 4], [1, 2, 3, 1, 2, 3], [1, 2, 1, 2]])
def test_an_id_that_repeats_unlike_a_dialogues_is_refused(ids, refusal):
    frame = pd.DataFrame({"id": ids, "text": "x"})
    assert "--dialogue-column id" in refusal(frame)
    assert read(frame, dialogue_column="none").num_dialogues == 1


def test_a_persons_id_is_the_speaker_only_if_it_takes_turns(refusal):
    frame = pd.DataFrame({"dialogue": [1, 1, 2, 2], "user_id": list("uuvv"), "text": list("abcd")})
    assert "'is_bot' does" in refusal(frame.assign(is_bot=[True, False] * 2))
    assert "'agent' does" in refusal(frame.assign(user_id=["u", "", "v", ""], agent=["", "x"] * 2))
    assert read(frame.assign(Role=list("xyxy"))).table["speaker"].tolist() == list("xyxy")
    taking_turns = frame.assign(user_id=list("uwvw"), is_bot=[True, False] * 2)
    assert read(taking_turns).table["speaker"].tolist() == list("uwvw")


def test_settings_are_not_a_transcript_and_a_clip_is_not_a_dialogue(write, refusal):
    assert "no text column" in refusal(write("a.csv", "name,value\nrate,5\nmode,fast\n"))
    assert len(read(write("a.csv", "from,value\nhuman,Hi\ngpt,Hello\n"))) == 2
    assert read(write("a.csv", "file,text\n1.wav,a\n2.wav,b\n")).num_dialogues == 1
    assert read(write("a.csv", "file,text\n1.wav,a\n1.wav,b\n2.wav,c\n")).num_dialogues == 2


@pytest.mark.parametrize("split", [False, True])
def test_a_frame_comes_back_with_its_index_and_types(split):
    frame = pd.DataFrame(
        {
            "dialogue": [7, 7, 7, 8],
            "speaker": pd.Categorical(list("abab")),
            "text": ["One.", "Two.", "Three. Four.", "Five."],
            "act": [1, 2, 1, 2],
            "count": pd.array([1, None, 3, 4], "Int64"),
            "sent": pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo"),
            "note": ["x", None, "y", "z"],
        },
        index=list("wxyz"),
    )
    corpus = read(frame, split_sentences=split)
    assert corpus.table["dialogue"].tolist()[:2] == ["7", "7"]
    assert corpus.table["count"].dtype == "Int64"
    expected = frame.iloc[[0, 1, 2, 2, 3]] if split else frame
    if split:
        expected = expected.assign(text=["One.", "Two.", "Three.", "Four.", "Five."])
    pd.testing.assert_frame_equal(corpus.as_given()[frame.columns], expected)


def test_a_named_index_comes_back_once_so_that_pandas_can_use_its_name():
    frame = pd.DataFrame({"dialogue": [1, 1], "turn": [2, 1], "text": ["a", "b"]})
    by_turn = read(frame.set_index("turn")).as_given()
    pd.testing.assert_frame_equal(by_turn.reset_index()[frame.columns], frame)
    indexed = frame.set_index(["dialogue", "turn"])
    given = read(indexed).as_given()
    assert given.groupby("dialogue").size().tolist() == [2]
    assert indexed.assign(back=given["text"])["back"].tolist() == ["a", "b"]


def test_rows_that_are_left_out_or_unpacked_keep_their_frames_index():
    flat = pd.DataFrame(
        {"role": ["system", "user", "assistant"], "content": list("abc")}, [5, 6, 7]
    )
    assert read(flat).as_given().index.tolist() == [6, 7]
    nested = pd.DataFrame({"turns": [["a", "b"], ["c"]]}, index=[5, 6])
    assert read(nested).as_given().index.tolist() == [5, 5, 6]


def test_a_row_of_totals_is_no_utterance_and_a_structure_is_no_label(write, spoken):
    path = write("a.csv", "dialogue,text,turn\n1,b,２\n1,a,1\nTotal,,3\n")
    assert spoken(read(path), "text") == [["a", "b"]]
    assert read([{"text": "a", "dialog_act": {"Inform": [["area", "north"]]}}]).label_column is None
    assert read([{"text": "a", "act": ["ask", "greet"]}]).reference_names == ('["ask", "greet"]',)
