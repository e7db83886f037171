"""The words of a corpus as the settings ask: split or tagged, with entities and speaker marks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import regex

from dialact.corpus import Corpus
from dialact.features.boilerplate import without_handles
from dialact.features.entities import Entities, read_rules
from dialact.features.settings import Features
from dialact.features.taggers import Word, tag
from dialact.features.tokenise import normalise, tokenise
from dialact.features.tokens import Tokens, number
from dialact.models.errors import InputError


def settle(features: Features, corpus: Corpus) -> Features:
    """Return settings that stand alone: any entity file read in, and any needed tagger named."""
    if isinstance(features.entities, str):
        features = replace(features, entities=read_rules(features.entities))
    if not features.needs_tags or features.tagger:
        return features
    if is_japanese(corpus.table["text"]):
        return replace(features, tagger="japanese")
    raise InputError(
        f"The {features.name} features need a tagger: spacy:PIPELINE (spacy:en_core_web_sm for "
        "English), japanese, or tagged for text written as word/TAG."
    )


class Transcript:
    """A corpus's distinct texts, each tagged at most once however many feature sets ask."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._texts = corpus.in_dialogue_order(corpus.table["text"])
        self._tagged: dict[tuple[str, bool], list[list[Word]]] = {}

    def tokens(self, features: Features, *, keep_handles: bool = True) -> Tokens:
        """Return the tokens of each utterance in dialogue order, under settings from `settle`."""
        as_written = keep_handles or features.tagger == "tagged"
        texts = self._texts if as_written else without_handles(self._texts)
        if features.tagger or features.entities:
            rows, distinct = number(texts)
            tokens = self._analyse(distinct, features, as_written=as_written).take(rows)
        else:
            tokens = tokenise(texts)
        return _marked(tokens, self._corpus) if features.mark_speakers else tokens

    def _analyse(self, texts: list[str], features: Features, *, as_written: bool) -> Tokens:
        assert not isinstance(features.entities, str)
        entities = Entities(features.entities or {})
        if features.tagger is None:
            return tokenise(map(entities.replace, texts))
        key = features.tagger, as_written
        if key not in self._tagged:
            shared: dict[Word, Word] = {}  # one object for each distinct word, to save memory
            self._tagged[key] = [
                [shared.setdefault(word, word) for word in words]
                for words in tag(texts, features.tagger)
            ]
        tagged = self._tagged[key]
        feature = cache(partial(_feature, features=features))
        return Tokens.from_lists(
            list(map(feature, words))
            for words in (map(entities.replace_words, tagged) if features.entities else tagged)
        )


def _feature(word: Word, features: Features) -> str:
    """Return what a tagged word counts as: section 3.2 of Higashinaka et al."""
    if features.needs_tags and not word.tag:
        raise InputError(
            f"{features.tagger} gives no parts of speech, and {features.name} needs them."
        )
    if features.name == "pos" or (features.name == "cw-pos" and word.is_content):
        return f"<{word.tag.strip('<>')}>"
    return normalise(word.base)


def _marked(tokens: Tokens, corpus: Corpus) -> Tokens:
    """Return the tokens with each word of a known speaker written ``word (speaker)``."""
    speakers, names = number(corpus.in_dialogue_order(corpus.table["speaker"]))
    marks = [f" ({name})" if name else "" for name in names]
    pairs = tokens.ids.astype(np.int64) * len(marks) + speakers[tokens.utterances]
    distinct, ids = np.unique(pairs, return_inverse=True)
    words = [tokens.words[pair // len(marks)] + marks[pair % len(marks)] for pair in distinct]
    return Tokens(ids.astype(np.int32), tokens.offsets, words)


def is_japanese(texts: Sequence[str]) -> bool:
    """Return whether most utterances have kana, which no other language uses."""
    kana = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
    return sum(kana.search(text) is not None for text in texts) > sum(map(bool, texts)) / 2
