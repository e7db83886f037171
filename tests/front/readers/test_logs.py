import pytest
from format_writers import zipped

from dialact.readers import read

STAMPS = [
    "3/14/24, 9:00\u202fAM - ",
    "14/03/2024, 09:00 - ",
    "14.03.24, 9:00 vorm. - ",
    "14/3/24 9:00 p.\xa0m. - ",
    "14.3.2024 klo 9.00 - ",
    "14/03/24 09.00 - ",
    "2024/3/14 下午9:00 - ",
    "2024. 3. 14. 오전 9:00 - ",
    "2024年3月14日 9:00 - ",
    "2024-03-14, 9 h 00 - ",
    "١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٠ ص - ",
    "14/03/2024, 9:00 in the morning - ",
    "[14/03/2024, 09:00:10] ",
    "[3/14/24, 9:00:10\u202fPM] ",
    "[14-03-2024 09:00:10] ",
    "[2024/3/14 上午9:00:10] ",
    "[09:00, 14/03/2024] ",
]


@pytest.mark.parametrize("stamp", STAMPS)
def test_whatsapp_is_read_with_any_locales_clock(write, spoken, stamp):
    content = (
        f"{stamp}Messages and calls are end-to-end encrypted.\n"
        f"{stamp}\u202a+44 7700 900123\u202c: Day: Friday\nPlace: here\n\n10:30 suits me\n"
        f'{stamp}Ann changed the group name to "Plans: May"\n'
        f"{stamp}~\u202fAnn de la Cruz: Yes - [at last]\n"
    )
    assert spoken(read(write("a.txt", content))) == [
        [
            ("+44 7700 900123", "Day: Friday\nPlace: here\n\n10:30 suits me"),
            ("Ann de la Cruz", "Yes - [at last]"),
        ]
    ]


def test_whatsapps_own_words_are_not_speech_and_captions_are(write, spoken):
    android = [
        "<Media omitted>",
        "<Multimedia omitido>",
        "IMG-20240314-WA0001.jpg (Datei angehängt)\nLook",
        "This message was deleted",
        "Fine <This message was edited>",
        "<come immediately>",
    ]
    corpus = read(write("a.txt", "".join(f"3/14/24, 9:00 - A: {one}\n" for one in android)))
    assert spoken(corpus, "text") == [["Look", "Fine", "<come immediately>"]]
    assert corpus.notes == ("Left out: 3 attachments, 1 notice from the service.",)
    ios = (
        "[14.03.24, 09:00:10] Group: \u200eNachrichten sind verschlüsselt.\n"
        "\u200e[14.03.24, 09:00:11] A: \u200eBild weggelassen\n"
        "\u200e[14.03.24, 09:00:12] A: Look \u200e<Anhang: 1.jpg>\n"
        "[14.03.24, 09:00:13] B: Fine \u200e<Diese Nachricht wurde bearbeitet.>\n"
    )
    path = write(
        "a.zip", zipped({"_chat.txt": ios, "00001-prices.csv": "item,price\n", "1.jpg": ""})
    )
    assert spoken(read(path)) == [[("A", "Look"), ("B", "Fine")]]


@pytest.mark.parametrize(
    "content",
    [
        "09:00:10\t From Go to Market : Hi: all\n09:00:11\t From B to Go (Privately) : Yes\nsure\n",
        "09:00:10 From  Go to Market  to  Everyone : Hi: all\n"
        "09:00:11 From  B  to  A : Yes\nsure\n",
        "2024-03-14 09:00:10 From Go to Market to Everyone:\n\tHi: all\n\n"
        "2024-03-14 09:00:11 From B to Go(direct message):\n\tYes\n\tsure\n",
        '00:00:10\tGo to Market:\tHi: all\n00:00:11\tB:\tReacted to "Hi: all" with 👍\n'
        '00:00:12\tB:\tReplying to "Hi: a..."\n\nYes\nsure\n',
        "09:00:10 Von Go to Market an Alle:\n\tHi: all\n09:00:11 Von B an Alle:\n\tYes\n\tsure\n",
    ],
)
def test_zooms_chat_in_each_of_its_layouts(write, spoken, content):
    assert spoken(read(write("a.txt", content))) == [
        [("Go to Market", "Hi: all"), ("B", "Yes\nsure")]
    ]


def test_irc_has_actions_for_speech_and_the_servers_lines_for_notices(write, spoken):
    content = "--- Log opened\n09:00 < ann> bob: hi\n09:01 -!- cat has quit\n09:02  * bob waves\n"
    assert spoken(read(write("a.txt", content + "09:03 <@bob> hi\n"))) == [
        [("ann", "bob: hi"), ("bob", "waves"), ("bob", "hi")]
    ]


@pytest.mark.parametrize(
    "content",
    [
        "3/14/24, 9:00 - Ann: a\n3/14/24, 9:01 - Bob: b\n3/14/24, 9:0 - Ann: c\n",
        "3/14/24, 9:00 - Ann: a\n3/14/24, 9:01 - Bob: b\n3/14/24, 9:O2 - Cat: c\n",
        "09:00:10\t From Ann : a\n09:00:11\t From Bob : b\n09:00:12\t From Ann c\n",
        "[09:00] <ann> a\n[09:01] <bob> b\n[09:02] ann c\n",
        "[09:00] Ann: a\n[09:01] Bob: b\n[09:02] Ann c\n",
        "09:00 Ann: a\n09:01 Bob: b\n09:02 Ann - c\n",
        "Ann: a\nBob: b\n[14 Mar 09:02] and c\n",
    ],
)
def test_a_timed_line_that_fails_to_parse_is_never_joined_to_another_turn(write, refusal, content):
    assert "line 3 " in refusal(write("a.txt", content))


def test_whispers_other_outputs(write, spoken, refusal):
    printed = (
        "Detected language: English\n"
        "[00:00.000 --> 00:01.000]  So we\n[00:01.000 --> 01:02.5]  go.\n"
    )
    cpp = (
        '{"transcription": [{"offsets": {"from": 0, "to": 1000}, "text": " So we"},'
        '{"offsets": {"from": 1000, "to": 62500}, "text": " go."}]}'
    )
    chunks = (
        '{"chunks": [{"timestamp": [0, 1], "text": " So we"},'
        '{"timestamp": [1, 62.5], "text": " go."}]}'
    )
    for name, content in [("a.txt", printed), ("b.json", cpp), ("c.json", chunks)]:
        corpus = read(write(name, content), join_fragments=True)
        assert spoken(corpus, "text", "start", "end") == [[("So we go.", 0, 62.5)]]
    path = write("d.txt", "So we\ngo.\n")
    assert "--format lines" in refusal(path)
    assert spoken(read(path, format="lines"), "text") == [["So we", "go."]]


@pytest.mark.parametrize("stamp", ["3/14/24, 9:00 - ", "[9:00] "])
def test_a_title_is_left_out_but_never_a_damaged_first_turn(write, refusal, spoken, stamp):
    rest = f"{stamp}Bob: b\n\x1b[32m{stamp}Ann: c\x1b[0m\n"
    titled = write("a.txt", "Saved on 3/14/24 at 10:00\n" + rest)
    assert spoken(read(titled)) == [[("Bob", "b"), ("Ann", "c")]]
    assert "line 1 " in refusal(write("a.txt", f"?{stamp}Ann: a\n{rest}"))


def test_a_date_that_begins_a_line_of_a_message_is_speech(write, spoken):
    said = "Dates:\n15/03/24 at 10:00 - not good\n16/03/24: fine"
    content = f"14 Mar 2024, 9:00 - Ann: {said}\n14 Mar 2024, 9:01 - Bob left\n"
    assert spoken(read(write("a.txt", content))) == [[("Ann", said)]]
