"""The transcripts, packed small enough to travel inside the page."""

import base64
import gzip
import json
from typing import NamedTuple

import numpy as np
import pandas as pd

from dialact.pipeline.view import FitView
from dialact.plots.style import act_colour

MAX_PACKED = 9_000_000
"""In bytes. With the rest of the page, this stays under 10 MB."""

MAX_CHARACTERS = 60_000_000
"""More text than this would make a browser slow, however well it compressed."""

PROBE = 20_000
"""How many utterances of a large corpus are packed first, to learn how many will fit."""

DOUBTFUL = 0.5
"""The act of an utterance with less confidence than this is marked as in doubt."""


class Transcripts(NamedTuple):
    """Gzipped JSON in base 64, which no text can break out of, and how many utterances it holds."""

    packed: str
    num_utterances: int


def pack(fit: FitView) -> Transcripts:
    """Pack as many utterances as fit, from the first dialogue on."""
    corpus, table = fit.corpus, fit.corpus.table

    def first(size: int) -> str:
        rows, starts = corpus.order[:size], np.flatnonzero(corpus.starts[:size])
        speaker_codes, speaker_names = pd.factorize(table["speaker"].take(rows))
        columns = {
            "starts": starts.tolist(),
            "dialogues": table["dialogue"].take(rows[starts]).tolist(),
            "speakers": speaker_codes.tolist(),
            "speakerNames": speaker_names.tolist(),
            "texts": table["text"].take(rows).tolist(),
            "acts": fit.labels[rows].tolist(),
            "actNames": fit.names,
            "actTitles": [act.title for act in fit.acts],
            "actColours": list(map(act_colour, range(fit.num_acts))),
            "confidence": np.floor(100 * fit.confidence[rows] + 1e-4).astype(int).tolist(),
            "taught": np.flatnonzero(np.isin(rows, list(fit.taught))).tolist(),
            "doubtful": 100 * DOUBTFUL,
        }
        text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(errors="replace"), 4, mtime=0)).decode()

    characters = np.cumsum(corpus.in_dialogue_order(table["text"].str.len()))
    size = int(np.searchsorted(characters, MAX_CHARACTERS, "right"))
    if size > 10 * PROBE:
        size = min(size, int(0.92 * PROBE * MAX_PACKED / len(first(PROBE))))
    while len(packed := first(size)) > MAX_PACKED and size:
        size = int(0.97 * size * MAX_PACKED / len(packed))
    return Transcripts(packed, size)
