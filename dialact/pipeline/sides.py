"""The part of a corpus whose acts are wanted: all of it, or what some speakers say.

Everyone is modelled either way, since an answer is known by the question before it. The other
speakers' rows are left out afterwards, when the draws are summed up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Int

from dialact.corpus import Corpus
from dialact.inference.draws import Draws
from dialact.models.counts import relabel_by_size
from dialact.models.data import FREE, Dialogues
from dialact.models.errors import InputError
from dialact.readers.table import cell_text

_LISTED = 8


@dataclass(frozen=True, eq=False)
class Side:
    """Some of a corpus's utterances, as a corpus and arrays of their own.

    Attributes
    ----------
    rows, places
        Where they are in the whole corpus, in input order and in dialogue order.
    """

    corpus: Corpus
    data: Dialogues
    rows: Int[np.ndarray, " utterance"] | slice
    places: Int[np.ndarray, " utterance"] | slice

    @classmethod
    def of(cls, corpus: Corpus, data: Dialogues, speakers: Sequence[str]) -> Self:
        """Take the utterances of these speakers or, given none, all."""
        if not speakers:
            return cls(corpus, data, slice(None), slice(None))
        rows = rows_of_speakers(corpus, speakers)
        side = subset(corpus, rows)
        places = np.flatnonzero(np.isin(corpus.order, rows))
        counts = Dialogues.from_counts(data.counts()[places], views=data.views)
        pins = np.full(len(places), FREE, np.int32)
        arrays = replace(counts, starts=side.starts, contexts=data.contexts[places], pins=pins)
        note = (
            f"The acts are those of {' and '.join(speakers)}. The other "
            f"{len(corpus) - len(rows):,} utterances were modelled as their context, so the draws "
            "count the states of both sides."
        )
        return cls(replace(side, notes=(*corpus.notes, note)), arrays, rows, places)

    def draws(self, draws: Draws) -> Draws:
        """Return draws of the whole with only these utterances."""
        if isinstance(self.places, slice):
            return draws
        partitions = np.apply_along_axis(relabel_by_size, -1, draws.partitions[..., self.places])
        return replace(draws, partitions=partitions)


def checked_speakers(corpus: Corpus, speakers: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the names asked for, or none if they are everyone's. Each must be in the corpus."""
    if speakers is None:
        return ()
    names = tuple(map(cell_text, speakers if pd.api.types.is_list_like(speakers) else [speakers]))
    if not names:
        raise InputError("speakers must name at least one speaker.")
    for name in names:
        rows_of_speakers(corpus, [name])
    return names if len(rows_of_speakers(corpus, names)) < len(corpus) else ()


def rows_of_speakers(corpus: Corpus, speakers: Sequence[str]) -> Int[np.ndarray, " row"]:
    """Return the rows of these speakers, whose names may be in any case."""
    column, wanted = corpus.table["speaker"], {name.strip().casefold() for name in speakers}
    present = [name for name in column.value_counts().index if name]
    rows = np.flatnonzero(column.isin([name for name in present if name.casefold() in wanted]))
    if not len(rows):
        listed = ", ".join(map(repr, present[:_LISTED])) + ", …" * (len(present) > _LISTED)
        found = f"the speakers are {listed}" if present else "the input names no speakers"
        raise InputError(f"Nothing is said by {' or '.join(map(repr, speakers))}: {found}.")
    return rows


def subset(corpus: Corpus, rows: Int[np.ndarray, " row"]) -> Corpus:
    """Return the corpus of some rows, given in ascending order."""
    return replace(
        corpus,
        table=corpus.table.iloc[rows].reset_index(drop=True),
        order=np.searchsorted(rows, corpus.order[np.isin(corpus.order, rows)]),
        originals=None if corpus.originals is None else corpus.originals.iloc[rows],
    )
