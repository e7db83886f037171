import numpy as np
import pandas as pd
import pytest

from dialact.readers import read


def table(write, header, *rows):
    return write("a.csv", "\n".join([header, *rows]))


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("id,reply_to,text", ["1,,a", "2,,x", "3,1.0,b", "4,2.0,y", "5,3.0,c"]),
        ("message_id,parent,text", ["5,3,c", "4,2,y", "3,1,b", "2,0,x", "1,-1,a"]),
        ("id,parent_id,body", ["k,t3_p,a", "m,t3_q,x", "n,t1_k,b", "o,t1_m,y", "r,t3_p,c"]),
        ("note_id,in_reply_to,text", ["1,1,a", "2,2,x", "3,1,b", "4,2,y", "5,1,c"]),
        ("id,reply_to,text", ["1,5,a", "2,,x", "3,1,b", "4,2,y", "5,3,c"]),
    ],
    ids=["floats", "newest first", "reddit", "own id", "a loop"],
)
def test_each_thread_is_a_dialogue(write, spoken, header, rows):
    dialogues = spoken(read(table(write, header, *rows)), "text")
    assert sorted(map(sorted, dialogues)) == [list("abc"), list("xy")]
    assert rows[0] == "1,5,a" or sorted(dialogues) == [list("abc"), list("xy")]


def test_a_chat_in_which_few_messages_are_replies_stays_whole(write):
    path = table(write, "id,reply_to,text", "1,,a", "2,,b", "3,,c", "4,1,d", "5,,e")
    assert read(path).num_dialogues == 1
    assert "--reply-column reply_to" in read(path).notes[0]
    assert read(path, reply_column="reply_to").num_dialogues == 4


def test_replies_that_name_no_row_are_refused(write, refusal):
    path = table(
        write, "id,reply_to,text", "1200000000000000001,,a", "1200000000000000002,1.2e18,b"
    )
    assert "--reply-column none" in refusal(path)
    assert read(path, reply_column="none").num_dialogues == 1


def test_ids_need_only_be_unique_within_a_known_dialogue(write, spoken):
    path = table(write, "dialogue,id,reply_to,text", "1,1,,a", "1,2,1,b", "2,2,1,y", "2,1,,x")
    assert spoken(read(path), "text") == [["a", "b"], ["x", "y"]]


@pytest.mark.parametrize("seed", range(10))
def test_in_any_shuffled_forest_replies_follow_their_parents_in_one_dialogue(seed):
    rng = np.random.default_rng(seed)
    parents = [-1 if row < 3 else int(rng.integers(row)) for row in range(40)]
    frame = pd.DataFrame({"id": range(40), "parent_id": parents, "text": "x"})
    corpus = read(frame.sample(frac=1, random_state=rng))
    rows = corpus.table.iloc[corpus.order].assign(place=range(40)).set_index("id")
    replies = rows[rows["parent_id"] >= 0]
    above = rows.loc[replies["parent_id"]]
    assert corpus.num_dialogues == 3
    assert np.all(above["place"].to_numpy() < replies["place"].to_numpy())
    assert above["dialogue"].tolist() == replies["dialogue"].tolist()
