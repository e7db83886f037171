import json

import numpy as np
import pandas as pd
import pytest
from format_writers import ANY_TEXT, ONE_LINE, WORDS_ONLY

from dialact.readers import read
from dialact.tables import write_table

PLAIN_WORDS = ["yes", "no", "Leeds", "well", "café", "はい"]
WORDS = [
    *PLAIN_WORDS,
    *["👍", "NA", "007", "a,b", "so;", '"no"', '5"', "it's", "note:", "10:30", "[my brother]"],
    *["<very good>", "&", "x|y", "\\n", "(aside)", "http://x.org/?a=1", "Why?", "{}"],
]
SEEDS = 20
SPEAKERS = ["Ann", "bob", "Zoë", "客", "A1"]


def random_dialogues(rng, words, gaps):
    def text():
        chosen = [str(word) for word in rng.choice(words, rng.integers(1, 6))]
        return "".join(word + str(rng.choice(gaps)) for word in chosen).strip()

    return [
        [(str(rng.choice(SPEAKERS)), text()) for _ in range(rng.integers(2, 9))]
        for _ in range(rng.integers(1, 4))
    ]


@pytest.mark.parametrize(
    ("writer", "words", "gaps"),
    [
        *((writer, WORDS, list("    \n")) for writer in ANY_TEXT.values()),
        *((writer, WORDS, [" "]) for writer in ONE_LINE.values()),
        *((writer, PLAIN_WORDS, [" "]) for writer in WORDS_ONLY.values()),
    ],
    ids=[*ANY_TEXT, *ONE_LINE, *WORDS_ONLY],
)
def test_a_random_corpus_is_read_back_from_each_format(
    writer, words, gaps, write, tmp_path, spoken
):
    for seed in range(SEEDS):
        dialogues = random_dialogues(np.random.default_rng(seed), words, gaps)
        for name, content in writer(dialogues).items():
            write(f"{seed}/{name}", content)
        assert spoken(read(tmp_path / str(seed))) == dialogues, seed


@pytest.mark.parametrize("seed", range(5))
def test_the_same_rows_give_the_same_corpus_from_json_parquet_and_a_frame(seed, tmp_path):
    rng = np.random.default_rng(seed)
    blocks = [{"type": "text", "text": "a"}, {"type": "tool_use", "id": "t"}]
    records = [
        {
            "conversation_id": int(rng.integers(3)),
            "role": str(rng.choice(["system", "user", "assistant", "tool"])),
            "content": blocks[int(rng.integers(2)) :],
            "turn": int(turn),
            "score": float(rng.random()),
            "flagged": bool(rng.integers(2)),
            "topic": [None, "x", "007"][rng.integers(3)],
        }
        for turn in rng.permutation(30)
    ]
    (tmp_path / "a.json").write_text(json.dumps(records))
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    first = read(tmp_path / "a.json")
    for other in (
        tmp_path / "a.parquet",
        pd.DataFrame(records),
        pd.read_parquet(tmp_path / "a.parquet"),
    ):
        corpus = read(other)
        pd.testing.assert_frame_equal(corpus.table, first.table)
        assert corpus.order.tolist() == first.order.tolist()


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_dialacts_own_tables_give_back_the_exact_text(ending, tmp_path):
    texts = ["=1+1", "'=1", "''-", "'tis", "- yes", "-1", "@ann", " +1", "'"]
    columns = {"dialogue": "-d", "speaker": "@a", "text": texts, "cluster": 0, "confidence": 1.0}
    write_table(pd.DataFrame(columns), path := tmp_path / f"a{ending}")
    assert read(path).table.iloc[:, :3].to_numpy().tolist() == [["-d", "@a", one] for one in texts]
