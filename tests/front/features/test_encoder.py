import argparse
import json
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from dialact import datasets
from dialact.commands.flags.features import add_feature_arguments, feature_options
from dialact.features import Encoder, Features, learn_encoder, learn_encoders, words
from dialact.features.tokenise import split
from dialact.models.errors import InputError
from dialact.readers import as_corpus

ARRAYS = ("tokens", "offsets", "starts", "views", "contexts")


@pytest.fixture(scope="module")
def corpus():
    return datasets.load("demo")


def bags(encoder, data):
    tokens = np.array(encoder.vocabulary)[data.tokens]
    return [sorted(bag) for bag in np.split(tokens, data.offsets[1:-1])]


def test_bow_counts_every_word_seen_ten_times(corpus):
    utterances = [split(text) for text in corpus.table["text"]]
    counts = Counter(word for tokens in utterances for word in tokens)
    assert {9, 10} <= set(counts.values())
    encoder, data = learn_encoder(corpus, Features("bow"))
    assert bags(encoder, data) == [
        sorted(word for word in tokens if counts[word] >= 10) for tokens in utterances
    ]
    assert encoder.notes == ()


def test_interleaved_dialogues_are_encoded_in_dialogue_order():
    table = pd.DataFrame({"dialogue": ["x", "y", "x"], "text": ["a", "b", "c"]})
    encoder, data = learn_encoder(as_corpus(table), Features("bow"))
    assert bags(encoder, data) == [["a"], ["c"], ["b"]]
    assert data.starts.tolist() == [True, False, True]


@pytest.mark.parametrize("name", ["bow", "cues"])
def test_empty_rare_and_very_long_utterances_keep_their_rows(name):
    corpus = as_corpus([["", "rare"], ["yes " * 5000], ["yes", ""]])
    encoder, data = learn_encoder(corpus, Features(name, min_count=2))
    assert data.num_utterances == 5
    assert ["yes" in bag for bag in bags(encoder, data)] == [False, False, True, True, False]
    assert encoder.encode(as_corpus([["unheard of", ""]])).num_utterances == 2


def test_unseen_words_are_left_out_of_new_dialogues():
    encoder, _ = learn_encoder(as_corpus([["yes no"]]), Features("bow"))
    assert bags(encoder, encoder.encode(as_corpus([["maybe no no", "perhaps"]]))) == [
        ["no"] * 2,
        [],
    ]


@pytest.mark.parametrize(
    "features",
    [Features(), Features("bow", np.int64(3), mark_speakers=True, entities="dihana")],
    ids=["cues", "crook"],
)
def test_a_saved_encoder_encodes_any_part_of_its_corpus_as_it_was_fitted(corpus, features):
    encoder, data = learn_encoder(corpus, features)
    saved = Encoder.from_dict(json.loads(json.dumps(encoder.to_dict(), sort_keys=True)))
    part = saved.encode(as_corpus(corpus.table[corpus.table["dialogue"] == "call-007"]))
    expected = data.select(np.arange(data.num_dialogues) == 6)
    assert saved.vocabulary == encoder.vocabulary
    for array in ARRAYS:
        np.testing.assert_array_equal(getattr(part, array), getattr(expected, array))


def test_labels_never_reach_the_features(corpus):
    labelled = learn_encoder(corpus, Features())[1]
    unlabelled = learn_encoder(as_corpus(corpus.table.drop(columns="act")), Features())[1]
    for array in ARRAYS:
        np.testing.assert_array_equal(getattr(labelled, array), getattr(unlabelled, array))


def test_a_tiny_corpus_lowers_the_default_cut_off_and_says_so():
    encoder, _ = learn_encoder(as_corpus([["a a a b b c d e"]]), Features("bow"))
    assert (encoder.features.min_count, encoder.vocabulary) == (2, ["a", "b"])
    assert "is 2, not 10" in encoder.notes[0]


def test_a_cut_off_that_no_word_reaches_is_refused():
    with pytest.raises(InputError, match="commonest has a count of 2"):
        learn_encoder(as_corpus([["a a b"]]), Features("bow", min_count=3))


def test_a_corpus_without_a_token_is_refused():
    with pytest.raises(InputError, match="text"):
        learn_encoder(as_corpus([["\u200b", ""]]), Features())


def test_marked_words_count_apart_for_each_speaker():
    corpus = as_corpus([[("U", "yes yes"), ("M", "yes no"), ("", "yes")]])
    encoder, data = learn_encoder(corpus, Features("bow", 1, mark_speakers=True))
    assert bags(encoder, data) == [["yes (U)"] * 2, ["no (M)", "yes (M)"], ["yes"]]
    with pytest.raises(InputError, match="knows none from 'user'"):
        encoder.encode(as_corpus([[("user", "yes")]]))


@pytest.mark.parametrize(
    "setting",
    [
        {"name": "tfidf"},
        {"min_count": 0},
        {"min_count": 2.5},
        {"tagger": "spacy"},
        {"tagger": "mecab"},
        {"entities": ["york"]},
    ],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match="must be"):
        Features(**setting)


def test_flags_give_only_the_settings_that_were_typed():
    parser = argparse.ArgumentParser()
    add_feature_arguments(parser)
    assert feature_options(parser.parse_args([])) == {}
    typed = "--features pos --min-count 3 --tagger tagged --no-mark-speakers --entities dihana"
    assert feature_options(parser.parse_args(typed.split())) == {
        "name": "pos",
        "min_count": 3,
        "tagger": "tagged",
        "mark_speakers": False,
        "entities": "dihana",
    }


def test_several_feature_sets_share_one_pass_of_the_tagger(monkeypatch):
    corpus = as_corpus([["we/PRP ride/VB", "we/PRP walk/VB home/NN"]])
    settings = [Features(name, tagger="tagged") for name in ("bow", "cw-pos", "pos")]
    expected = [bags(*learn_encoder(corpus, features)) for features in settings]
    spy = Mock(wraps=words.tag)
    monkeypatch.setattr(words, "tag", spy)
    assert [bags(*learned) for learned in learn_encoders(corpus, settings)] == expected
    assert spy.call_count == 1
