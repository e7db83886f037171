import pytest

from dialact.readers import read

TWO_TURNS = [("Ann Lee", "Meet at 10:30?"), ("bob", "Yes: see http://x.org")]


@pytest.mark.parametrize(
    "content",
    [
        "Ann Lee: Meet at 10:30?\nbob: Yes: see http://x.org",
        "Weekly call\nDate: 3 May\n\nAnn Lee:\tMeet at 10:30?\n\nbob:Yes: see http://x.org\n",
        "[00:01] Ann Lee: Meet at 10:30?\n00:02:03 bob: Yes: see http://x.org\n",
        "Ann Lee (0:01): Meet\nat 10:30?\n[door slams]\nbob (0:05):\nYes: see http://x.org\n",
        "1/2/24, 9:00 - Ann Lee: Meet at 10:30?\n[1/2/24, 9:01:00] bob: Yes: see http://x.org\n",
        "Ann Lee  0:01\nMeet at 10:30?\n\nbob  0:05\nYes: see http://x.org\n",
        "Ann Lee： <Laughter> Meet at 10:30 [crosstalk]?\nbob：Yes: see http://x.org\n",
    ],
)
def test_plain_transcripts_in_their_usual_layouts(write, spoken, content):
    assert spoken(read(write("a.txt", content))) == [TWO_TURNS]


def test_a_colon_in_a_wrapped_line_is_not_a_speaker(write, spoken):
    content = "A: Well,\nthe thing is: I have one\nproblem: time.\nB: Ah\nC: Oh\n"
    assert spoken(read(write("a.txt", content)), "speaker") == [["A", "B", "C"]]


@pytest.mark.parametrize(
    "content",
    [
        "A: a\nB: b\nA: c\n\nB: d\nA: e\n",
        "A: a\n\nB: b\n\nA: c\n\n\nB: d\n\nA: e\n",
        "Dialogue 1\nA: a\nB: b\n\nA: c\n-----\nB: d\nA: e\n",
        "A.1: a\n\nB.2: b\nA.3: c\nB.1: d\nA.2: e\n",
    ],
)
def test_breaks_in_plain_text_part_dialogues(write, spoken, content):
    corpus = read(write("a.txt", content))
    assert spoken(corpus, "text") == [list("abc"), list("de")]
    assert set(corpus.table["speaker"]) == {"A", "B"}


def test_prose_is_not_taken_for_a_transcript(write, refusal):
    assert "not a transcript" in refusal(write("a.txt", "Shopping\nNote: milk\nand eggs\n"))


VTT = """WEBVTT - a call

NOTE not speech

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 align:start
<v.loud Ann Lee>Tom &amp; I <i>will</i>
come if 1 &lt; 2</v>

00:02.000 --> 00:03.000
<v Ann Lee>today. Will you?</v> <v Bob>Yes

00:03.000 --> 00:04.000
[music]

00:09.000 --> 00:10.000
maybe: who knows
"""
SRT = """1
00:00:01,000 --> 00:00:02,000
{\\an8}ANN: So I <font color="red">was</font>

2
00:00:02,000 --> 00:00:03,000
saying
this. And

3
00:00:03,000 --> 00:00:04,000
- Were you?
- (laughs)
- No
"""


def test_webvtt_gives_a_row_for_each_cue_and_voice_without_markup(write, spoken):
    corpus = read(write("a.vtt", "\ufeff" + VTT.replace("\n\n", "\r\n \r\n")))
    assert spoken(corpus, "speaker", "text", "start") == [
        [
            ("Ann Lee", "Tom & I will come if 1 < 2", 1),
            ("Ann Lee", "today. Will you?", 2),
            ("Bob", "Yes", 2),
            ("Bob", "maybe: who knows", 9),
        ]
    ]
    assert "1 cue with no speech" in corpus.notes[0]
    assert "--join-fragments" in corpus.notes[1]


def test_fragments_join_into_sentences_but_not_across_pauses_or_speakers(write, spoken):
    assert spoken(read(write("a.vtt", VTT), join_fragments=True), "text", "end") == [
        [
            ("Tom & I will come if 1 < 2 today.", 3),
            ("Will you?", 3),
            ("Yes", 3),
            ("maybe: who knows", 10),
        ]
    ]
    assert spoken(read(write("a.srt", SRT), join_fragments=True)) == [
        [("ANN", "So I was saying this."), ("ANN", "And"), ("", "Were you?"), ("", "No")]
    ]


def test_scrolling_captions_say_each_line_once(write, spoken):
    cues = [" \nso<00:00:01.500><c> we</c>", "so we\n ", "so we\nbegin<c> now</c>"]
    content = "WEBVTT\nKind: captions\n" + "".join(
        f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n" for n, cue in enumerate(cues)
    )
    assert spoken(read(write("a.vtt", content)), "text") == [["so we", "begin now"]]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.vtt", VTT.replace("00:02.000 -->", "00:02.000 ->"), "line 13 is not a timing"),
        ("a.vtt", VTT.replace("\ncome", "\n\ncome"), "line 12 belongs to no cue"),
        ("a.vtt", VTT.removeprefix("WEBVTT"), "line 1 is not WEBVTT"),
        ("a.srt", SRT.replace("00:00:02,000 -->", "00:02 -->"), "line 6 is not a timing"),
        ("a.srt", "Just some words\n", "line 1 belongs to no cue"),
        ("a.cha", "@Begin\n*CHI:\thi .\nMOT:\tho .\n@End\n", "line 3 is not CHAT"),
    ],
    ids=range(6),
)
def test_a_damaged_transcript_is_refused_with_its_line(write, refusal, name, content, expected):
    assert expected in refusal(write(name, content))


def test_chat_gives_the_words_that_were_heard(write, spoken):
    content = (
        "@UTF8\n@Begin\n@Participants:\tCHI Child, MOT Mother\n"
        "*CHI:\t<I want> [/] I want &-um (.) ice+cream@c\n\t&=laughs xxx +... \x15100_200\x15\n"
        "%mor:\tpro|I\n%spa:\t$RQ\n@Comment:\tnot speech\n"
        "*MOT:\t0 [=! nods] .\n*MOT:\tno:: ⌈way⌉ , ((sighs)) °dear° +/? •10_20•\n@End\n"
    )
    assert spoken(read(write("a.cha", content)), "speaker", "text", "act") == [
        [
            ("CHI", "I want I want um ice cream.", "$RQ"),
            ("MOT", "", ""),
            ("MOT", "no way, dear?", ""),
        ]
    ]


def test_chat_takes_the_marks_of_fast_speech(write):
    assert (
        read(write("a.cha", "*A:\t<oh> [/] oh >so fast<.\n")).table["text"][0] == "oh oh so fast."
    )


def test_switchboard_loses_its_markup_and_keeps_its_words(write, spoken):
    content = (
        "conversation_no,transcript_index,act_tag,caller,utterance_index,text,trees\n"
        '1,0,sd,A,1,"{D Well, } [ w-, + we ] <laughter> ((fly)) # kites #  -/",(S)\n'
        "1,1,x,B,2,<Noise>.,\n"
        '1,2,qy,B,2,"-- {F uh-huh, } do you <<very faint>>? / *[[check this]]",(S)\n'
    )
    corpus = read(write("sw.utt.csv", content))
    assert spoken(corpus) == [
        [("A", "Well, w-, we fly kites"), ("B", ""), ("B", "uh-huh, do you?")]
    ]
    assert corpus.label_column == "act_tag"
    assert "trees" not in corpus.table


def test_only_a_transcribers_usual_sounds_leave_their_brackets(write, spoken):
    said = "[Laughter] I told [my brother] (laughs) about <NAME> [inaudible 00:12]."
    for name, content in [("a.txt", f"A: {said}"), ("a.srt", f"1\n0:0:1,0 --> 0:0:2,0\n{said}\n")]:
        assert spoken(read(write(name, content)), "text") == [["I told [my brother] about <NAME>."]]


def test_a_rare_speaker_keeps_their_turn_and_a_field_in_a_log_is_no_speaker(write, spoken):
    content = "Ann: So it is that\nbob's iPhone: sorry\nAnn: we go\nthe host (he/him): good\n"
    assert spoken(read(write("a.txt", content)), "speaker") == [
        ["Ann", "bob's iPhone", "Ann", "the host (he/him)"]
    ]
    log = "[9:00] Ann: Booked.\nDay: Friday\n[9:01] Bob: Thanks.\n[9:02] Ann: Bye.\n"
    assert spoken(read(write("a.txt", log)), "speaker") == [["Ann", "Bob", "Ann"]]


def test_blank_lines_between_exchanges_part_no_dialogues(write):
    exchange = "Interviewer: Why?\nAnn: Because.\n"
    assert (
        read(write("a.txt", "\n".join([exchange] * 3 + [exchange + "Ann: So.\n"]))).num_dialogues
        == 1
    )
    assert read(write("a.txt", "A: a\nB: b\n\nC: c\nD: d\n\nE: e\nF: f\n")).num_dialogues == 3


def test_a_word_that_is_said_twice_is_not_a_scrolling_caption(write, spoken):
    cues = "".join(f"{n}\n0:0:{n},0 --> 0:0:{n + 1},0\n- No. - No.\n\n" for n in range(2))
    assert spoken(read(write("a.srt", cues)), "text") == [["No."] * 4]


def test_a_chat_models_headings_are_not_speakers(write, spoken):
    content = "**User:** How?\n\n**Assistant:** So.\nStep 1: mix\n\nNote: slowly\n\n**User:** Ta\n"
    assert spoken(read(write("a.txt", content))) == [
        [("User", "How?"), ("Assistant", "So. Step 1: mix Note: slowly"), ("User", "Ta")]
    ]
