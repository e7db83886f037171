"""What is to be fitted: a corpus, its arrays, any pinned labels, and the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Int
from scipy import sparse

from dialact.corpus import Corpus, label_codes
from dialact.evaluation.metrics import MISSING
from dialact.features import Encoder, Features, learn_encoder
from dialact.models.catalogue import Model
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.pipeline.settings import Settings
from dialact.readers import as_corpus
from dialact.readers.columns import find_column

Pins: TypeAlias = str | Mapping[int, str]
"""Known labels: the name of a column that is empty elsewhere, or a label by row number."""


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
        The label of each pin in `data`.
    """

    corpus: Corpus
    encoder: Encoder | None
    data: Dialogues
    settings: Settings
    model: Model | None
    pin_names: tuple[str, ...] = ()

    @cached_property
    def reference(self) -> Int[np.ndarray, " utterance"] | None:
        """The label codes to score against, in input order: -1 where missing or pinned."""
        if self.corpus.reference is None:
            return None
        pinned = self.corpus.in_input_order(self.data.pins != FREE)
        reference = np.where(pinned, MISSING, self.corpus.reference)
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
) -> Problem:
    """Read and encode the input. Labels get in through `pins` alone."""
    corpus, data = read_source(source, dialogue_lengths, read_options)
    encoder = None
    if data is None:
        encoder, data = learn_encoder(corpus, features)
    pin_names = tuple(f"pin {pin}" for pin in range(data.pins.max() + 1))
    if pins is not None:
        codes, pin_names = label_codes(_pinned_labels(corpus, pins))
        if not pin_names:
            raise InputError("There is nothing to pin: no row has a label.")
        data = replace(data, pins=corpus.in_dialogue_order(codes))
    model = settings.build_model(data.num_utterances)
    return Problem(
        corpus, encoder, data, settings, model if isinstance(model, Model) else None, pin_names
    )


def is_counts(source: Any) -> bool:
    """Tell whether the input is already encoded."""
    is_array = isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf"
    return is_array or sparse.issparse(source) or isinstance(source, Dialogues)


def read_source(
    source: Any, dialogue_lengths: Sequence[int] | None, read_options: Mapping[str, Any]
) -> tuple[Corpus, Dialogues | None]:
    """Return any input as a corpus, and its arrays if it came as counts."""
    if dialogue_lengths is not None and (isinstance(source, Dialogues) or not is_counts(source)):
        raise InputError("dialogue_lengths is only for a count matrix.")
    if not is_counts(source):
        return as_corpus(source, **read_options), None
    if read_options:
        raise InputError(f"Counts are not read from a file, so {min(read_options)} has no use.")
    if not isinstance(source, Dialogues):
        source = Dialogues.from_counts(source, dialogue_lengths)
    columns = {"dialogue": source.dialogue_ids.astype(str), "speaker": "", "text": ""}
    return Corpus(pd.DataFrame(columns, dtype=object), np.arange(source.num_utterances)), source


def _pinned_labels(corpus: Corpus, pins: Pins) -> pd.Series:
    """Return each row's pinned label, or "" where it is free."""
    if isinstance(pins, str):
        name = find_column(list(corpus.table.columns), "pin", pins, "The input")
        column = corpus.table[name] if name else pd.Series([], dtype=object)
    else:
        for row in pins.keys():  # noqa: SIM118 (a pandas Series is welcome, and iterates values)
            if not isinstance(row, Integral) or not 0 <= row < len(corpus):
                raise InputError(f"Row {row!r} cannot be pinned: rows are 0 to {len(corpus) - 1}.")
        column = pd.Series(dict(pins), dtype=object).reindex(range(len(corpus)))
    return column.astype(object).where(column.notna(), "").astype(str).str.strip()
