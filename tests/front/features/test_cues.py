import json

import numpy as np
import pytest

from dialact import datasets
from dialact.features import Encoder, Features, learn_encoder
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


def test_new_dialogues_get_the_roles_of_the_fit_whatever_their_own_speakers_do():
    encoder, _ = cues_of(talk(["ABAB"] * 30, ["how many", "two please"]))
    _, seen = cues_of(talk(["BBBBBBBBBBBA"], ["how many"]), encoder)
    assert "speaker=B" in seen[0]
    assert "speaker=A" in seen[-1]


def test_where_names_change_with_the_dialogue_the_opener_is_a_role_and_no_company_is():
    names = [[f"caller {n}", f"company {n % 4}"] for n in range(40)]
    encoder, _ = cues_of(talk(names, ["it broke", "so sorry"]))
    assert "speaker" not in encoder.views
    _, seen = cues_of(talk([["x", "y"]], ["it broke"]), encoder)
    assert seen[0] - seen[1] == {"opener=yes"}


def test_a_word_that_belongs_to_some_dialogues_is_no_cue():
    dialogues = [
        [f"{verb} {topic} {n}{verb}" for verb in ("is", "my", "no", "so")]
        for n, topic in enumerate(["flight", "phone", "parcel", "card"] * 10)
    ]
    assert not any("flight" in cue for cue in cues_of(dialogues)[0].vocabulary)
    shuffled = np.random.default_rng(0).permutation(np.ravel(dialogues)).reshape(-1, 4).tolist()
    assert {"flight", "second=flight"} <= set(cues_of(shuffled)[0].vocabulary)


def test_neighbouring_characters_count_as_words_only_where_there_are_no_spaces():
    _, seen = cues_of([["你好吗", "no way"]])
    assert [{cue for cue in cues if "=" not in cue} for cues in seen] == [
        {"你", "好", "吗", "你 好", "好 吗"},
        {"no", "way"},
    ]


@pytest.fixture(scope="module")
def calls():
    return datasets.load("demo").table.head(1500).drop(columns="act")


@pytest.mark.parametrize(
    "template",
    [
        "@{company}Help {text} https://{company}.example/care ^{company}team #{company}",
        "[{company}] {text} Best regards, the {company} team.",
        "{text} ~ Sam at {company}",
        "{company}：{text} 客服{company}",
    ],
)
def test_what_a_company_puts_on_every_turn_leaves_the_cues_as_they_were(calls, template):
    companies = ["acme", "borel", "cobalt", "dynamo"]
    texts = [
        template.format(company=companies[int(dialogue[-3:]) % 4], text=text)
        for dialogue, text in zip(calls["dialogue"], calls["text"], strict=True)
    ]
    branded = as_corpus(calls.assign(text=texts))
    plain, expected = learn_encoder(as_corpus(calls), Features())
    encoder, _ = learn_encoder(branded, Features())
    saved = Encoder.from_dict(json.loads(json.dumps(encoder.to_dict())))
    assert (plain.notes, len(saved.notes)) == ((), 1)
    assert saved.vocabulary == plain.vocabulary
    np.testing.assert_array_equal(saved.encode(branded).tokens, expected.tokens)


def test_a_repeated_reply_and_a_constant_question_mark_are_no_signatures():
    lines = [line for n in range(8) for line in (f"w{n} v{n}?", "I see, go on.")]
    encoder, seen = cues_of(talk(["AB" * 8] * 20, lines))
    assert encoder.notes == ()
    assert "last=?" in seen[0]
    assert {"first=i", "on", "last=."} <= seen[1]


def test_an_encoder_saved_without_boilerplate_takes_the_text_as_written():
    saved = cues_of([["@bob 12 ok", "so"]])[0].to_dict()
    del saved["boilerplate"]
    saved["views"] = [["word", ["@", "bob", "12", "<number>"]]]
    assert cues_of([["@bob 12 ok"]], Encoder.from_dict(saved))[1] == [{"@", "bob", "12"}]


@pytest.mark.parametrize("seed", range(40))
def test_any_scraps_of_text_encode_again_as_they_were_learned(seed):
    rng = np.random.default_rng(seed)
    scraps = ["", "@a", "#b1", "www.c.d", "?", ".", "ok", "no", "12", "好", "吗", "👍", "- Jo"]
    dialogues = [
        [
            (str(rng.integers(3)), " ".join(rng.choice(scraps, rng.integers(5))) + " hm" * n)
            for n in range(1, rng.integers(2, 9))
        ]
        for _ in range(rng.integers(1, 6))
    ]
    corpus = as_corpus(dialogues)
    encoder, data = learn_encoder(corpus, Features())
    assert data.num_utterances == len(corpus)
    np.testing.assert_array_equal(encoder.encode(corpus).counts().data, data.counts().data)
    np.testing.assert_array_equal(encoder.encode(corpus).tokens, data.tokens)
