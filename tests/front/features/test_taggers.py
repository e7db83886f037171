import sys

import pytest

from dialact.features import Features, learn_encoder
from dialact.features.words import Transcript, settle
from dialact.models.errors import InputError
from dialact.readers import as_corpus


def words(text, name, **settings):
    corpus = as_corpus([[text]])
    (tokens,) = Transcript(corpus).tokens(settle(Features(name, **settings), corpus)).to_lists()
    return " ".join(tokens)


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """A real spaCy pipeline that tags by rule, so that nothing is downloaded."""
    language = pytest.importorskip("spacy").blank("en")
    ruler = language.add_pipe("attribute_ruler")
    for word, base, kind, tag in [
        ("we", "we", "PRON", "PRP"),
        ("were", "be", "AUX", "VBD"),
        ("riding", "ride", "VERB", "VBG"),
        ("bikes", "bike", "NOUN", "NNS"),
    ]:
        ruler.add([[{"LOWER": word}]], {"LEMMA": base, "POS": kind, "TAG": tag})
    folder = tmp_path_factory.mktemp("pipeline")
    language.to_disk(folder)
    return f"spacy:{folder}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bow", "we be ride bike"),
        ("cw-pos", "we be <VBG> <NNS>"),
        ("pos", "<PRP> <VBD> <VBG> <NNS>"),
    ],
)
def test_a_spacy_pipeline_gives_the_three_feature_sets(pipeline, name, expected):
    assert words("We  were riding\nbikes", name, tagger=pipeline) == expected


def test_a_missing_spacy_pipeline_says_how_to_get_it():
    pytest.importorskip("spacy")
    with pytest.raises(InputError, match="python -m spacy download xx_absent"):
        words("hello", "bow", tagger="spacy:xx_absent")


def test_a_pipeline_without_tags_splits_words_but_is_refused_for_pos():
    pytest.importorskip("spacy")
    assert words("Don't go", "bow", tagger="spacy:blank:en") == "do n't go"
    with pytest.raises(InputError, match="no parts of speech"):
        words("Don't go", "pos", tagger="spacy:blank:en")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bow", "京都 へ 行く ます た か ?"),
        ("cw-pos", "<名詞-固有名詞-地名-一般> へ <動詞-非自立可能> ます た か ?"),
        (
            "pos",
            "<名詞-固有名詞-地名-一般> <助詞-格助詞> <動詞-非自立可能> <助動詞> <助動詞> "
            "<助詞-終助詞> <補助記号-句点>",
        ),
    ],
)
@pytest.mark.parametrize("mark", ["？", "?"])
def test_japanese_gives_the_three_feature_sets(name, expected, mark):
    pytest.importorskip("fugashi")
    assert words(f"京都へ行きましたか{mark}", name, tagger="japanese") == expected


def test_unknown_japanese_words_are_content_words():
    pytest.importorskip("fugashi")
    assert words("ズガボンです", "cw-pos") == "<未知語> です"


def test_a_fit_records_the_tagger_chosen_for_japanese():
    pytest.importorskip("fugashi")
    encoder, _ = learn_encoder(as_corpus([["そうですね"]]), Features("pos"))
    assert encoder.features.tagger == "japanese"


def test_default_japanese_tokens_do_not_depend_on_what_is_installed(monkeypatch):
    installed = words("京都へ行きます", "bow")
    monkeypatch.setitem(sys.modules, "fugashi", None)
    assert words("京都へ行きます", "bow") == installed == "京 都 へ 行 き ま す"


@pytest.mark.parametrize(
    ("module", "tagger", "extra"),
    [("fugashi", "japanese", "japanese"), ("spacy", "spacy:x", "spacy")],
)
def test_a_missing_tagger_names_its_extra(monkeypatch, module, tagger, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"\[{extra}\]"):
        words("はい", "pos", tagger=tagger)


@pytest.mark.parametrize("text", ["hello there", "我要两张票"])
def test_parts_of_speech_need_a_tagger(text):
    with pytest.raises(InputError, match="need a tagger"):
        words(text, "cw-pos")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Take/VB 1/2/CD of/IN it/PRP", "bow", "take 1/2 of it"),
        ("Take/VB 1/2/CD of/IN it/PRP", "cw-pos", "<VB> <CD> of it"),
        ("Take/VB 1/2/CD of/IN it/PRP", "pos", "<VB> <CD> <IN> <PRP>"),
        ("is/AUX York/PROPN far/ADJ //PUNCT", "cw-pos", "is <PROPN> <ADJ> /"),
        ("猫/名詞-一般 だ/助動詞", "cw-pos", "<名詞-一般> だ"),
    ],
)
def test_tagged_text_needs_no_extra(text, name, expected):
    assert words(text, name, tagger="tagged") == expected


def test_an_untagged_word_in_tagged_text_is_refused():
    with pytest.raises(InputError, match="'there'"):
        words("hello/UH there", "pos", tagger="tagged")


def test_tags_with_no_known_content_word_are_refused_for_cw_pos():
    with pytest.raises(InputError, match="noun"):
        learn_encoder(as_corpus([["el/da0 tren/ncms"]]), Features("cw-pos", tagger="tagged"))
