import json

import pandas as pd

from dialact.readers import read


def node(parent, role, content, **fields):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def test_chatgpt_gives_what_the_conversation_showed(write, spoken, tmp_path):
    spoken_part = {"content_type": "audio_transcription", "text": "Weather?"}
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "x"}
    answer = (
        'Rain in \ue200entity\ue202["city","Leeds",0]\ue201. \ue200cite\ue202turn0search1\ue201'
    )
    nodes = [
        {"parent": None, "message": None},
        node("0", "system", ""),
        node("1", "user", {"content_type": "user_editable_context", "user_profile": "I am 9."}),
        node("2", "user", {"content_type": "multimodal_text", "parts": [picture, spoken_part]}),
        node("3", "assistant", {"content_type": "thoughts", "thoughts": []}),
        node("4", "assistant", {"content_type": "code", "text": "search()"}, recipient="web"),
        node("5", "tool", {"content_type": "tether_browsing_display", "result": "rain"}),
        node("6", "assistant", answer, recipient="all"),
        node("2", "user", "Wether?"),
    ]
    record = {
        "id": "c",
        "current_node": "7",
        "mapping": {str(n): one for n, one in enumerate(nodes)},
    }
    path = write("conversations.json", json.dumps([record]))
    write("message_feedback.json", '[{"content": "{}"}]')
    for source in (tmp_path, [record], pd.DataFrame([record])):
        assert spoken(read(source)) == [[("user", "Weather?"), ("assistant", "Rain in Leeds.")]]
    assert "1 edited or retried message" in read(path).notes[0]


def test_claude_gives_the_latest_branch(spoken):
    links = [("a", "0"), ("old", "a"), ("b", "a"), ("c", "b")]
    messages = [
        {"uuid": one, "parent_message_uuid": parent, "sender": "human", "text": one, "content": []}
        for one, parent in links
    ]
    assert spoken(read([{"uuid": "c", "chat_messages": messages}]), "text") == [list("abc")]


def test_slack_has_a_dialogue_for_each_thread_and_names_for_ids(write, spoken, tmp_path):
    def message(second, text, **fields):
        return {
            "type": "message",
            "user": "U1",
            "ts": f"171040680{second}.1",
            "text": text,
        } | fields

    thread = {"thread_ts": "1710406801.1"}
    first = [message(0, "<@U1> has joined", subtype="channel_join"), message(1, "Tea?", **thread)]
    second = [
        message(2, "<!here> see <https://x.org|this> in <#C1|desk> &amp; <https://y.org>"),
        message(3, "Yes <@U1>", **thread),
        message(4, "", files=[{}]),
    ]
    write("desk/2024-03-14.json", json.dumps(first))
    write("desk/2024-03-15.json", json.dumps(second))
    write("users.json", '[{"id": "U1", "name": "ann"}]')
    write("channels.json", '[{"id": "C1", "name": "desk"}]')
    for path in (tmp_path, tmp_path / "desk"):
        assert spoken(read(path), "dialogue", "speaker", "text") == [
            [("desk/1710406801.1", "ann", "Tea?"), ("desk/1710406801.1", "ann", "Yes @ann")],
            [("desk", "ann", "@here see this in #desk & https://y.org")],
        ]


def test_notices_and_bare_attachments_are_left_out_and_counted(spoken):
    telegram = [
        {"id": 1, "type": "service", "date": "", "actor": "A", "action": "pin_message", "text": ""},
        {"id": 2, "type": "message", "date": "", "from": "A", "photo": "a.jpg", "text": ""},
        {"id": 3, "type": "message", "date": "", "from": None, "from_id": "A", "text": "Hi"},
    ]
    discord = [
        {"type": kind, "content": said, "channel_id": "1", "author": {"username": "A"}}
        for kind, said in [(7, "Joined the server."), (0, ""), (19, "Hi")]
    ]
    messenger = [
        {"sender_name": "A", "timestamp_ms": 1} | fields
        for fields in [
            {"content": "Hi"},
            {"photos": [{}]},
            {"content": "A called.", "call_duration": 1},
        ]
    ]
    encrypted = [
        {"senderName": "A", "timestamp": 1, "text": said, "isUnsent": unsent}
        for said, unsent in [("Unsent", True), ("", False), ("Hi", False)]
    ]
    for export in (
        {"messages": telegram},
        discord,
        {"messages": messenger},
        {"threadName": "t", "messages": encrypted},
    ):
        corpus = read(export)
        assert spoken(corpus) == [[("A", "Hi")]]
        assert corpus.notes[0] == "Left out: 1 notice from the service, 1 attachment."


def test_an_export_that_departs_from_its_format_is_refused_with_its_structure(refusal):
    message = refusal([{"uuid": "c", "chat_messages": [{"text": "Hi"}]}])
    assert "begins like Claude's export" in message
    assert "{uuid: text, chat_messages: [{text: text}]}" in message
