import json

import pandas as pd
import pytest

from dialact.readers import as_corpus, read

FRAME = pd.DataFrame({"dialogue": [1, 2, 1], "speaker": list("ABC"), "text": ["007", "NA", "é"]})
TURNS = [[{"speaker": "A", "text": "007"}, {"speaker": "C", "text": "é"}], [["B", "NA"]]]
SHAPES = {
    "records": FRAME.to_json(orient="records", indent=1),
    "lines": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "columns": FRAME.to_json(),
    "split": FRAME.to_json(orient="split"),
    "index": FRAME.to_json(orient="index"),
    "lists": json.dumps(FRAME.to_dict("list")),
    "wrapped": json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
    "rows under utterances": json.dumps({"utterances": FRAME.to_dict("records")}),
    "nested": json.dumps(TURNS),
    "by id": json.dumps({"x": TURNS[0], "y": TURNS[1]}),
    "turns": json.dumps({"dialogues": [{"id": "same", "turns": turns} for turns in TURNS]}),
}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def chat(*messages, **fields):
    return {"messages": [{"role": role, "content": said} for role, said in messages], **fields}


@pytest.mark.parametrize("content", SHAPES.values(), ids=SHAPES)
def test_every_usual_shape_of_json_gives_the_same_dialogues(write, spoken, content):
    assert spoken(read(write("a.json", content))) == [[("A", "007"), ("C", "é")], [("B", "NA")]]


def test_prompts_tools_and_reasoning_are_left_out_and_counted(write, spoken):
    record = chat(
        ("system", "Be brief."),
        ("user", [{"type": "text", "text": "Weather?"}, {"type": "image_url", "image_url": {}}]),
        ("assistant", None),
        ("tool", "{}"),
        ("assistant", "<think>\nHmm.\n</think>\nSunny."),
        ("user", ""),
        ("user", "What does the <think> tag do?"),
        label=True,
    )
    record["messages"][2]["tool_calls"] = [{"id": "a"}, {"id": "b"}]
    corpus = read(write("a.jsonl", lines(record, chat(("system", "Nothing else.")))))
    assert spoken(corpus, "text") == [["Weather?", "Sunny.", "", "What does the <think> tag do?"]]
    assert corpus.label_column is None
    assert corpus.notes[0] == (
        "Left out: 2 system prompts, 1 tool result, 2 tool calls, 1 passage of reasoning, "
        "1 attachment."
    )


def test_sharegpt_is_read_without_its_function_calls(write, spoken):
    page = '<div class="markdown prose"><p><b>Done</b> &amp; sent</p></div>'
    turns = [("human", "Hi"), ("function_call", "{}"), ("observation", "{}"), ("gpt", page)]
    record = {"id": "c1", "conversations": [{"from": who, "value": said} for who, said in turns]}
    corpus = read(write("a.json", json.dumps([record])))
    assert spoken(corpus, "dialogue", "speaker", "text") == [
        [("c1", "human", "Hi"), ("c1", "gpt", "Done & sent")]
    ]


def test_a_system_that_answers_is_a_speaker(spoken):
    corpus = as_corpus([chat(("system", "Welcome"), ("user", "A ticket"), ("system", "Where to?"))])
    assert spoken(corpus, "speaker") == [["system", "user", "system"]]
    rows = pd.DataFrame({"role": ["system", "user"], "content": ["Welcome", "Hi"]})
    assert len(as_corpus(rows)) == 2


def test_a_flat_export_of_messages_loses_its_prompts_too(write, spoken):
    path = write("a.csv", "role,content\nsystem,Be brief\nuser,Hi\ntool,{}\nassistant,Hello\n")
    assert spoken(read(path), "text") == [["Hi", "Hello"]]


def test_a_frame_may_hold_a_column_of_messages(spoken):
    frame = pd.DataFrame([chat(("user", "a"), ("assistant", "b")), chat(("user", "c"))])
    assert spoken(as_corpus(frame), "text") == [["a", "b"], ["c"]]


def test_half_an_emoji_becomes_a_character_that_can_be_saved(write):
    path = write("a.jsonl", lines({"text": "cut \ud83d"}, {"text": "😀 \\ud83d"}))
    assert read(path).table["text"].tolist() == ["cut \ufffd", "😀 \\ud83d"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"text": "a"}\n{"text": "b\n', "line 2 is not valid JSON"),
        ('{"text": "a"}\n{"text": "b"\n{"text": "c"}\n', "in the value from line 2"),
        ('{"text": "a"}\n\n"b"\n', "line 3 is 'b', not a row"),
        (lines(chat(("user", "a")), {"prompt": "b"}), "line 2 has no list of messages"),
        ('{"said": "a"}', "no text column"),
        ("[" * 100_000, "too deep"),
        ("[]", "no utterances"),
        (lines(chat(("system", "a"))), "no utterances. Left out: 1 system prompt"),
    ],
    ids=range(8),
)
def test_bad_json_is_refused_with_its_place(write, refusal, content, expected):
    assert expected in refusal(write("a.jsonl", content))


@pytest.mark.parametrize("times", [(10, 1, 9), (None, None, None)])
def test_a_convokit_folder_is_ordered_by_time_or_else_by_replies(write, spoken, tmp_path, times):
    replies = [("u3", "u2"), ("u1", None), ("u2", "u1")]
    utterances = [
        {"id": name, "conversation_id": "u1", "text": name, "speaker": "s", "reply-to": parent}
        | {"timestamp": time, "meta": {"act": "x", "parse": [1], "blob": "<##bin{0}&&@**>"}}
        for (name, parent), time in zip(replies, times, strict=True)
    ]
    write("corpus/utterances.jsonl", lines(*utterances))
    for name in ("index", "speakers", "conversations", "corpus"):
        write(f"corpus/{name}.json", "{}")
    for path in (tmp_path, tmp_path / "corpus", tmp_path / "corpus/*"):
        corpus = read(path)
        assert spoken(corpus, "text") == [["u1", "u2", "u3"]]
        assert corpus.label_column == "act"
        assert not {"parse", "blob"} & set(corpus.table)


def roles_kept(*dialogues, **options):
    """Return the roles that are speech, from dialogues written as the roles' first letters."""
    names = {"s": "system", "u": "user", "a": "assistant"}
    records = [chat(*((names[role], "x") for role in one)) for one in dialogues]
    table = as_corpus(records, **options).table
    return ["".join(role[0] for role in own) for _, own in table.groupby("dialogue")["speaker"]]


@pytest.mark.parametrize(
    ("dialogues", "expected"),
    [
        (["ssusu", "su", "s"], ["ssusu", "su", "s"]),
        (["uss", "sua"], ["uss", "ua"]),
        (["sususua"], ["sususua"]),
        (["susa", "suasua", "su"], ["ua", "uaua", "u"]),
    ],
)
def test_the_system_speaks_where_it_answers_and_is_a_prompt_elsewhere(dialogues, expected):
    assert roles_kept(*dialogues) == expected


def test_the_system_is_judged_over_all_the_files_or_by_an_option(write, tmp_path):
    write("a.json", lines(chat(("system", "Welcome"), ("user", "Bye"))))
    write("b.json", lines(chat(("user", "Hello"), ("system", "Where to?"))))
    assert len(read(tmp_path)) == 4
    assert roles_kept("sua", system_messages="speech") == ["sua"]
    assert roles_kept("susu", system_messages="prompts") == ["uu"]


def test_blocks_of_each_maker_give_their_text(spoken):
    gemini = [
        {"role": "user", "parts": [{"text": "a"}, {"inlineData": {}}]},
        {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"functionCall": {}}]},
        {"role": "model", "parts": [{"text": "b"}, {"text": "c"}]},
    ]
    response = {
        "input": "a",
        "output": [
            {"type": "web_search_call", "id": "w"},
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "refusal", "refusal": "b\nc"}],
            },
        ],
    }
    threads = chat(("user", "a"), ("assistant", [{"type": "text", "text": {"value": "b\nc"}}]))
    for record in ({"contents": gemini}, response, threads):
        assert spoken(as_corpus([record]), "text") == [["a", "b\nc"]]


def test_parallel_lists_bring_their_labels_and_must_be_of_one_length(spoken, refusal):
    corpus = as_corpus([{"dialog": ["a", "b"], "act": [1, 2], "topics": ["x"], "quality": 5}])
    assert spoken(corpus, "text", "act", "record_quality") == [[("a", "1", 5), ("b", "2", 5)]]
    assert "2 texts but 1 entries" in refusal([{"utterances": ["a", "b"], "speakers": ["A"]}])


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ([{"speaker": "A", "text": ["a", "b"]}], "nested value [text] for its text"),
        ([{"speaker": "A", "text": {"body": "a"}}], "--text-column text.body"),
        ([{"author": {"id": 1, "name": "A"}, "text": "a"}], "--speaker-column author.name"),
        ([chat(("user", [{"type": "hologram"}]))], "nested value [{type: text}]"),
        ([{"turns": [["Is it far?", "No"]]}], "which is no speaker"),
        ([["A", "a"], ["B", "b"], ["A", "c"]], "--query '[@]'"),
        ({"speakers": ["A", "B"], "lines": ["a b", "c d"]}, "such as 'lines'"),
        (
            {"call": {"log": [{"by": "A", "said": "a b"}] * 2}, "n": 1},
            "'call.log' --text-column said",
        ),
        (
            {"a": {"content": [{"message": "a b"}] * 2}, "b": {"content": [{"message": "c"}]}},
            "'*.content'",
        ),
    ],
    ids=range(9),
)
def test_a_nested_value_never_becomes_an_utterance_or_a_speaker(write, refusal, document, expected):
    assert expected in refusal(write("a.json", json.dumps(document)))


def test_a_query_or_a_path_reads_any_other_json(write, spoken, refusal):
    records = [{"call": {"log": [{"by": {"nick": "A"}, "said": text}]}} for text in "ab"]
    options = {"query": "[].call.log", "text_column": "said", "speaker_column": "by.nick"}
    paths = [write("a.json", json.dumps(records)), write("a.jsonl", lines(*records))]
    for source in (*paths, records, pd.DataFrame(records)):
        assert spoken(read(source, **options)) == [[("A", "a")], [("A", "b")]]
    assert "structure is [{call: {log: [{by:" in refusal(paths[0], query="calls")
    assert "fails as JMESPath" in refusal(paths[0], query="[.")


def test_a_list_of_messages_is_reversed_only_if_all_its_times_fall(spoken):
    def order(*days):
        messages = [{"text": str(day), "timestamp": f"2024-01-0{day}"} for day in days]
        return "".join(spoken(as_corpus([messages]), "text")[0])

    assert (order(3, 2, 2, 1), order(1, 3, 2)) == ("1223", "132")


def test_records_of_another_kind_are_never_empty_utterances(write, refusal, spoken):
    assert "line 2 is" in refusal(write("a.jsonl", lines({"text": "a"}, chat(("user", "b")))))
    asked, answered = ([{"role": who, "content": "a"}] for who in ("user", "assistant"))
    corpus = as_corpus([{"prompt": [*asked, {"type": "new_kind"}], "completion": answered}])
    assert spoken(corpus, "speaker") == [["user", "assistant"]]
    assert "'choices'" in as_corpus([{"messages": asked, "choices": answered}]).notes[0]
