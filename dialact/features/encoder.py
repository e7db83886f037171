"""Learn a vocabulary from one corpus, and turn any corpus into arrays with it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features import cues
from dialact.features.settings import Features
from dialact.features.tokenise import tokenise
from dialact.features.tokens import Tokens
from dialact.features.views import View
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
    notes
        Plain sentences on anything that was decided for the user.
    """

    features: Features
    views: dict[str, list[str]]
    notes: tuple[str, ...] = ()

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
        return self._dialogues(corpus, _views(corpus, _tokens(corpus), self.features))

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
        # Views go as pairs, so that their order survives a writer that sorts keys.
        views = [[name, words] for name, words in self.views.items()]
        return {"features": asdict(self.features), "views": views, "notes": list(self.notes)}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Rebuild an encoder from `to_dict`."""
        return cls(Features(**saved["features"]), dict(saved["views"]), tuple(saved["notes"]))


def learn_encoder(corpus: Corpus, features: Features) -> tuple[Encoder, Dialogues]:
    """Learn each view's vocabulary, and return the encoder with the encoded corpus."""
    tokens = _tokens(corpus)
    if not len(tokens.ids):
        raise InputError("No utterance has any text. Check which column is read as the text.")
    features = replace(features, min_count=features.min_count or PAPER_MIN_COUNT)
    views = _views(corpus, tokens, features)
    vocabularies = {name: view.learn_vocabulary() for name, view in views.items() if view.useful}
    encoder = Encoder(features, {name: words for name, words in vocabularies.items() if words})
    return encoder, encoder._dialogues(corpus, views)


def _tokens(corpus: Corpus) -> Tokens:
    return tokenise(corpus.in_dialogue_order(corpus.table["text"]))


def _views(corpus: Corpus, tokens: Tokens, features: Features) -> dict[str, View]:
    assert features.min_count is not None
    if features.name == "cues":
        return cues.views(corpus, tokens, features.min_count)
    return {"word": View(tokens, features.min_count)}
