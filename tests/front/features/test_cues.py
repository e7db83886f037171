import numpy as np

from dialact.features import Features, learn_encoder
from dialact.readers import as_corpus


def cues_of(dialogues, encoder=None):
    corpus = as_corpus(dialogues)
    encoder = encoder or learn_encoder(corpus, Features(min_count=1))[0]
    names = np.array(encoder.vocabulary)
    return encoder, [set(names[row > 0]) for row in encoder.encode(corpus).counts().toarray()]


def test_each_view_sees_its_own_part_of_an_utterance():
    _, seen = cues_of([[("a", "¿Well, well, is it?"), ("a", "Yes, sure."), ("b", "")]])
    assert seen[0] == {
        *("¿", "well", ",", "is", "it", "?", "marks=¿", "marks=,", "marks=?"),
        *("first=well", "second=well", "last=?", "length=3+"),
    }
    assert seen[2] == {"length=0+"}


def test_the_middle_of_a_long_utterance_is_left_out():
    _, seen = cues_of([[" ".join(f"w{n}" for n in range(20)), "w0"]])
    assert {cue for cue in seen[0] if "=" not in cue} == {
        f"w{n}" for n in (*range(8), *range(16, 20))
    }


def talk(speakers, lines):
    return [[(who, lines[i % len(lines)]) for i, who in enumerate(names)] for names in speakers]


def test_speakers_are_a_view_only_where_they_speak_differently():
    assert "speaker" in cues_of(talk(["ABAB"] * 30, ["how many", "two please"]))[0].views
    assert "speaker" not in cues_of(talk(["ABAB", "BABA"] * 15, ["how many", "two"]))[0].views


def test_many_customers_of_one_agent_count_as_one_role():
    lines = ["how many", "two please"]
    encoder, _ = cues_of(talk([["agent", f"caller {n}"] for n in range(30)], lines))
    _, seen = cues_of(talk([["agent", "newcomer"]], lines), encoder)
    assert "speaker=agent" in seen[0]
    assert "speaker=<rare word>" in seen[1]
