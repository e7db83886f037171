"""Base forms and parts of speech: from MeCab, from spaCy, or from text that is already tagged."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dialact.extras import require
from dialact.models.errors import InputError

# Higashinaka et al.'s content words are nouns, verbs, adjectives and unknown words, and their
# tagger counts numerals as nouns. These are their tags in the Universal, Penn and Japanese sets.
_CONTENT_TAG = re.compile(
    r"NOUN|PROPN|VERB|ADJ|NUM|X|(NN|VB|JJ).*|CD|FW|(名詞|動詞|形容詞|形状詞|未知語).*"
)
# UniDic spells Latin letters, digits and punctuation at full width. MeCab would stop at a NUL.
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)} | {0: ord(" ")}


class Word(NamedTuple):
    """A tagged word. Its `text` has the space beside it, so that texts join into the utterance."""

    text: str
    base: str
    tag: str
    is_content: bool


def tag(texts: Iterable[str], tagger: str) -> Iterator[list[Word]]:
    """Yield the words of each text, by the tagger that `Features.tagger` names."""
    if tagger == "japanese":
        return _japanese(texts)
    if tagger == "tagged":
        return ([_already_tagged(token) for token in text.split()] for text in texts)
    return _spacy(texts, tagger.removeprefix("spacy:"))


def _is_content(tag: str) -> bool:
    return _CONTENT_TAG.fullmatch(tag) is not None


def _japanese(texts: Iterable[str]) -> Iterator[list[Word]]:
    fugashi = require("fugashi", "japanese")
    # Name the dictionary, or fugashi would prefer any other UniDic that happens to be installed.
    folder = require("unidic_lite", "japanese").DICDIR
    mecab = fugashi.Tagger(f'-d "{folder}" -r "{folder}/mecabrc"')
    for text in texts:
        words = []
        for node in mecab(unicodedata.normalize("NFKC", text).translate(_FULL_WIDTH)):
            tag = node.pos.replace(",*", "").replace(",", "-")
            if node.is_unk and "記号" not in tag:
                tag = "未知語"
            base = node.feature.orthBase or node.surface
            words.append(Word(node.white_space + node.surface, base, tag, _is_content(tag)))
        yield words


def _spacy(texts: Iterable[str], pipeline: str) -> Iterator[list[Word]]:
    spacy = require("spacy", "spacy")
    try:
        # The parser stays: pipelines use it to tell an auxiliary from a main verb.
        language = spacy.load(pipeline, exclude=["ner"])
    except (OSError, ImportError) as error:
        raise InputError(
            f"spaCy cannot load the pipeline {pipeline!r}. Give a pipeline's folder, or install "
            f"one by name with: python -m spacy download {pipeline}"
        ) from error
    for document in language.pipe(texts, batch_size=256):
        yield [
            Word(
                token.text_with_ws,
                token.lemma_ or token.text,
                token.tag_ or token.pos_,
                _is_content(token.pos_ or token.tag_),
            )
            for token in document
            if not token.is_space
        ]


def _already_tagged(token: str) -> Word:
    word, _, tag = token.rpartition("/")
    if not (word and tag):
        raise InputError(f"Tagged text must have every word as word/TAG, but it has {token!r}.")
    return Word(f"{word} ", word, tag, _is_content(tag))
