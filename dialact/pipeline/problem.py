"""What is to be fitted: a corpus, its arrays, what was taught, and the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.evaluation.metrics import MISSING
from dialact.features import Encoder, Features, learn_encoder
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.pipeline.lesson import Labels, Lesson, labels_by_row
from dialact.pipeline.settings import Settings
from dialact.pipeline.sides import Side, checked_speakers, rows_of_speakers
from dialact.readers import as_corpus, read_like

Pins: TypeAlias = Labels
"""Known labels, which are taught to the fit once it is made."""


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """Everything that inference starts from.

    Attributes
    ----------
    encoder
        None where the input was counts and not text.
    model
        The model's values, spelled out so that a saved fit outlives changes to the defaults.
        None for crook and kmeans, which are not posteriors.
    pin_names
        The label of each pin in `data`. Those are constraints on the sampler, which only
        `Dialogues` that were built by hand, and fits saved in format 1, bring with them.
    lesson
        The labels that were taught. They have no part in the draws.
    speakers
        Those whose acts are wanted, if not everyone's.
    num_earlier
        How many of the side's rows were there before the latest update, if there was one.
    """

    corpus: Corpus
    encoder: Encoder | None
    data: Dialogues
    settings: Settings
    model: Model | None
    pin_names: tuple[str, ...] = ()
    lesson: Lesson = field(default_factory=Lesson)
    speakers: tuple[str, ...] = ()
    num_earlier: int = 0

    @cached_property
    def side(self) -> Side:
        """The utterances whose acts are wanted. Results, and the lesson's rows, are of these."""
        return Side.of(self.corpus, self.data, self.speakers)

    @property
    def is_taught(self) -> Bool[np.ndarray, " utterance"]:
        """Whether the fit was told each row's label, by teaching or a pin; in input order."""
        is_taught = self.side.corpus.in_input_order(self.side.data.pins != FREE)
        is_taught[self.lesson.rows] = True
        return is_taught

    @cached_property
    def reference(self) -> Int[np.ndarray, " utterance"] | None:
        """The label codes to score against, in input order: -1 where missing or taught."""
        if (reference := self.side.corpus.reference) is None:
            return None
        reference = np.where(self.is_taught, MISSING, reference)
        return reference if np.any(reference != MISSING) else None

    @property
    def generative_model(self) -> Model:
        """The model, for uses that draw from it or score with it."""
        if self.model is None:
            raise InputError(f"{self.settings.model} has no posterior to predict from.")
        return self.model

    def has_same_draws(self, other: "Problem") -> bool:
        """Tell whether the two are bound to give the same draws."""
        return (self.settings, self.model) == (other.settings, other.model) and all(
            np.array_equal(getattr(self.data, array.name), getattr(other.data, array.name))
            for array in fields(Dialogues)
        )


def pose(
    source: Any,
    settings: Settings,
    features: Features,
    *,
    pins: Pins | None,
    dialogue_lengths: Sequence[int] | None,
    read_options: Mapping[str, Any],
    speakers: str | Sequence[str] | None = None,
) -> Problem:
    """Read and encode the input. Labels get in through `pins` alone."""
    corpus, data = read_source(source, dialogue_lengths, read_options)
    speakers, encoder = checked_speakers(corpus, speakers), None
    if data is None:
        encoder, data = learn_encoder(corpus, features)
    pin_names = tuple(f"pin {pin}" for pin in range(data.pins.max() + 1))
    labels = {} if pins is None else labels_by_row(corpus, pins)
    if speakers:
        rows = rows_of_speakers(corpus, speakers).tolist()
        labels = {own: labels[row] for own, row in enumerate(rows) if row in labels}
    lesson = Lesson().adding(labels)
    if pins is not None and not lesson.labels:
        raise InputError("There is nothing to pin: no row has a label.")
    model = settings.build_model(data.num_utterances)
    posterior = model if isinstance(model, Model) else None
    return Problem(corpus, encoder, data, settings, posterior, pin_names, lesson, speakers)


def is_counts(source: Any) -> bool:
    """Tell whether the input is already encoded."""
    is_array = isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf"
    return is_array or sparse.issparse(source) or isinstance(source, Dialogues)


def read_source(
    source: Any,
    dialogue_lengths: Sequence[int] | None,
    read_options: Mapping[str, Any],
    like: Corpus | None = None,
) -> tuple[Corpus, Dialogues | None]:
    """Return any input as a corpus, cut `like` another, and its arrays if it came as counts."""
    if dialogue_lengths is not None and (isinstance(source, Dialogues) or not is_counts(source)):
        raise InputError("dialogue_lengths is only for a count matrix.")
    if not is_counts(source):
        read = as_corpus if like is None else partial(read_like, like)
        return read(source, **read_options), None
    if read_options:
        raise InputError(f"Counts are not read from a file, so {min(read_options)} has no use.")
    if not isinstance(source, Dialogues):
        source = Dialogues.from_counts(source, dialogue_lengths)
    columns = {"dialogue": source.dialogue_ids.astype(str), "speaker": "", "text": ""}
    return Corpus(pd.DataFrame(columns, dtype=object), np.arange(source.num_utterances)), source
