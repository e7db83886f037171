import json

import pytest

from dialact.features import Encoder, Features, learn_encoder
from dialact.features.words import Transcript, settle
from dialact.models.errors import InputError
from dialact.readers import as_corpus

RULES = {
    "place": {"words": ["York", "New York", "St. Ives", "京都"]},
    "number": {"patterns": [r"\d+"], "words": ["two"]},
    "time": {"patterns": [r"\d+:\d\d( ?[AP]M)?"]},
}


def words(text, entities=RULES, name="bow", **settings):
    corpus = as_corpus([[text]])
    features = settle(Features(name, entities=entities, **settings), corpus)
    return " ".join(Transcript(corpus).tokens(features).to_lists()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Two to NEW  YORK, at 9:30 pm.", "<number> to <place> , at <time> ."),
        ("new_york or new yorkshire", "<place> or new yorkshire"),
        ("network b52", "network b52"),
        ("St. Ives, not stx ives", "<place> , not stx ives"),
        ("京都に２人", "<place> に <number> 人"),
        ("1 2,3", "<number> <number> , <number>"),
    ],
)
def test_the_longest_match_of_whole_words_becomes_its_class(text, expected):
    assert words(text) == expected


def test_entities_replace_tagged_words():
    text = "to/IN New/NNP York/NNP by/IN train/NN"
    assert words(text, tagger="tagged") == "to <place> by train"
    assert words(text, name="cw-pos", tagger="tagged") == "to <place> by <NN>"
    assert words(text, name="pos", tagger="tagged") == "<IN> <place> <IN> <NN>"


def test_entities_replace_japanese_words():
    pytest.importorskip("fugashi")
    assert words("京都へ10:30に行った", tagger="japanese") == "<place> へ <time> に 行く た"


def test_the_bundled_list_tells_times_from_other_numbers():
    text = "Un billete a San Sebastián el lunes treinta y uno de mayo, a las seis y media o a la 1"
    assert words(text, "dihana") == (
        "un billete a <city> el <weekday> <number> de <month> , a las <time> o a la <time>"
    )


def test_an_encoder_outlives_its_entity_file(tmp_path):
    path = tmp_path / "entities.toml"
    path.write_text('[place]\nwords = ["york", "ávila"]', encoding="utf-8")
    encoder, _ = learn_encoder(as_corpus([["York"]]), Features("bow", entities=path))
    path.unlink()
    assert encoder.vocabulary == ["<place>"]
    assert encoder.encode(as_corpus([["Ávila"]])).tokens.tolist() == [0]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"two words": {"words": ["a"]}}, "single word"),
        ({"place": ["york"]}, "words, patterns or both"),
        ({"place": {"word": ["york"]}}, "words, patterns or both"),
        ({"place": {"words": "york"}}, "list of strings"),
        ({"place": {"patterns": ["(york"]}}, "is not valid"),
        ("absent.toml", "Cannot read entities"),
        (__file__, "Cannot read entities"),
    ],
)
def test_bad_rules_are_refused_in_one_line(rules, message):
    with pytest.raises(InputError, match=message) as error:
        words("york", rules)
    assert "\n" not in str(error.value)


def test_the_first_class_wins_a_tie_even_after_saving():
    rules = {"year": {"patterns": [r"\d{4}"]}, "number": {"patterns": [r"\d+"]}}
    encoder, _ = learn_encoder(as_corpus([["2004 7 8"]]), Features("bow", 1, entities=rules))
    saved = Encoder.from_dict(json.loads(json.dumps(encoder.to_dict(), sort_keys=True)))
    assert saved.vocabulary[saved.encode(as_corpus([["1999"]])).tokens[0]] == "<year>"
