"""Learn a vocabulary from one corpus, and turn any corpus into arrays with it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features import cues
from dialact.features.boilerplate import Boilerplate
from dialact.features.settings import Features
from dialact.features.tokens import Tokens
from dialact.features.views import View
from dialact.features.words import Transcript, settle
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

PAPER_MIN_COUNT = 10


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns corpora into arrays in the same way as the corpus that it was learned from.

    Attributes
    ----------
    features
        The settings, with every default filled in.
    views
        The vocabulary of each view, by name, in the order of the word ids.
    speakers
        The speakers whose words it knows, if words are marked by speaker.
    notes
        Plain sentences on anything that was decided for the user.
    boilerplate
        The openings and closings that cues leave out, along with handles and the values of numbers.
        None takes the text as it is written.
    """

    features: Features
    views: dict[str, list[str]]
    speakers: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    boilerplate: Boilerplate | None = None

    @property
    def vocabulary(self) -> list[str]:
        """A name for each word id: the word itself, or ``view=word`` outside the view of words."""
        return [
            word if view == "word" else f"{view}={word}"
            for view, words in self.views.items()
            for word in words
        ]

    def encode(self, corpus: Corpus) -> Dialogues:
        """Return the corpus as arrays, in dialogue order. Every utterance keeps its row."""
        if self.speakers and (strangers := set(corpus.table["speaker"]) - set(self.speakers)):
            raise InputError(
                f"This fit marks words by speaker, and knows none from {min(strangers)!r}. "
                f"Name the speakers as in its corpus, such as {self.speakers[0]!r}."
            )
        tokens = Transcript(corpus).tokens(self.features, keep_handles=self.boilerplate is None)
        if self.boilerplate is not None:
            tokens = self.boilerplate.strip(cues.pool_numbers(tokens))
        return self._dialogues(corpus, _views(corpus, tokens, self.features))

    def _dialogues(self, corpus: Corpus, views: Mapping[str, View]) -> Dialogues:
        data = Dialogues.from_counts(
            sparse.hstack([views[name].counts(words) for name, words in self.views.items()], "csr"),
            np.diff(np.flatnonzero(corpus.starts), append=len(corpus)),
            np.repeat(np.arange(len(self.views)), [len(words) for words in self.views.values()]),
        )
        if self.features.name == "cues":
            return replace(data, contexts=cues.contexts(corpus))
        return data

    def to_dict(self) -> dict[str, Any]:
        """Return everything that the encoder knows, ready for JSON."""
        # Views and entities go as pairs, so that their order survives a writer that sorts keys.
        features = asdict(self.features)
        return {
            "features": features | {"entities": list((features["entities"] or {}).items())},
            "views": list(self.views.items()),
            "speakers": list(self.speakers),
            "notes": list(self.notes),
            "boilerplate": self.boilerplate and asdict(self.boilerplate),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild an encoder from `to_dict`."""
        boilerplate = saved.get("boilerplate")
        return cls(
            Features(
                **saved["features"] | {"entities": dict(saved["features"]["entities"]) or None}
            ),
            dict(saved["views"]),
            tuple(saved["speakers"]),
            tuple(saved["notes"]),
            boilerplate and Boilerplate.from_dict(boilerplate),
        )


def learn_encoder(corpus: Corpus, features: Features) -> tuple[Encoder, Dialogues]:
    """Learn each view's vocabulary, and return the encoder with the encoded corpus."""
    return learn_encoders(corpus, [features])[0]


def learn_encoders(corpus: Corpus, settings: Iterable[Features]) -> list[tuple[Encoder, Dialogues]]:
    """Do `learn_encoder` for each of several settings, running each tagger only once."""
    transcript = Transcript(corpus)
    settled = [settle(features, corpus) for features in settings]
    return [
        (_learn_cues if features.name == "cues" else _learn_words)(corpus, transcript, features)
        for features in settled
    ]


def _learn_cues(
    corpus: Corpus, transcript: Transcript, features: Features
) -> tuple[Encoder, Dialogues]:
    tokens = cues.pool_numbers(transcript.tokens(features, keep_handles=False))
    boilerplate = Boilerplate.learn(corpus, tokens)
    tokens = boilerplate.strip(tokens)
    min_count = _min_count(tokens, features.min_count, cues.min_count(len(corpus)))
    views = cues.views(corpus, tokens, min_count)
    vocabularies = cues.learn_vocabularies(corpus, views)
    # A view of one word says nothing, but the view of words stays so that there is always one.
    telling = {name: words for name, words in vocabularies.items() if len(words) > 1}
    encoder = Encoder(
        replace(features, min_count=min_count),
        {"word": vocabularies["word"]} | telling,
        _marked_speakers(corpus, features),
        boilerplate.notes,
        boilerplate,
    )
    return encoder, encoder._dialogues(corpus, views)


def _learn_words(
    corpus: Corpus, transcript: Transcript, features: Features
) -> tuple[Encoder, Dialogues]:
    tokens = transcript.tokens(features)
    min_count = _min_count(tokens, features.min_count, PAPER_MIN_COUNT)
    if features.name == "cw-pos" and not any(word.startswith("<") for word in tokens.words):
        raise InputError(
            "No word is tagged as a noun, verb or adjective, so cw-pos would be the same as bow. "
            "Use Universal, Penn Treebank or Japanese tags."
        )
    notes = []
    if features.min_count is None and min_count < PAPER_MIN_COUNT:
        notes.append(
            f"The corpus is small, so the minimum count of a word is {min_count}, "
            f"not {PAPER_MIN_COUNT}."
        )
    view = View(tokens, min_count)
    encoder = Encoder(
        replace(features, min_count=min_count),
        {"word": view.learn_vocabulary()},
        _marked_speakers(corpus, features),
        tuple(notes),
    )
    return encoder, encoder._dialogues(corpus, {"word": view})


def _marked_speakers(corpus: Corpus, features: Features) -> tuple[str, ...]:
    return tuple(sorted(set(corpus.table["speaker"]))) if features.mark_speakers else ()


def _min_count(tokens: Tokens, asked: int | None, usual: int) -> int:
    """Return the cut-off asked for, or else the highest up to `usual` that keeps half the text."""
    if not len(tokens.ids):
        raise InputError("No utterance has any text. Check which column is read as the text.")
    frequencies = np.sort(tokens.frequencies)[::-1]
    if asked is None:
        halfway = np.searchsorted(np.cumsum(frequencies), len(tokens.ids) / 2)
        return min(usual, int(frequencies[halfway]))
    if asked > frequencies[0]:
        raise InputError(
            f"No word reaches the minimum count of {asked:,}: the commonest has a count of "
            f"{frequencies[0]:,}. Lower the minimum, or leave it to the default."
        )
    return asked


def _views(corpus: Corpus, tokens: Tokens, features: Features) -> dict[str, View]:
    assert features.min_count is not None
    if features.name == "cues":
        return cues.views(corpus, tokens, features.min_count)
    return {"word": View(tokens, features.min_count)}
