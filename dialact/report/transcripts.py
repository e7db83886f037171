"""The transcripts, packed small enough to travel inside the page."""

import base64
import gzip
import json
from typing import NamedTuple

import numpy as np

from dialact.features.tokens import number
from dialact.pipeline.view import FitView

MAX_PACKED = 9_000_000
"""In bytes. With the rest of the page, this stays under 10 MB."""

MAX_CHARACTERS = 60_000_000
"""More text than this would make a browser slow, however well it compressed."""


class Transcripts(NamedTuple):
    """Gzipped JSON in base 64, which no text can break out of, and how many utterances it holds."""

    packed: str
    num_utterances: int


def pack(fit: FitView) -> Transcripts:
    """Pack as many utterances as fit, from the first dialogue on."""
    corpus = fit.corpus
    dialogues, speakers, texts = (
        corpus.in_dialogue_order(corpus.table[name]) for name in ("dialogue", "speaker", "text")
    )
    acts = corpus.in_dialogue_order(fit.labels)
    confidence = np.rint(100 * corpus.in_dialogue_order(fit.confidence)).astype(int)

    def first(size: int) -> str:
        starts = np.flatnonzero(corpus.starts[:size])
        speaker_codes, speaker_names = number(speakers[:size])
        columns = {
            "starts": starts.tolist(),
            "dialogues": dialogues[starts].tolist(),
            "speakers": speaker_codes.tolist(),
            "speakerNames": speaker_names,
            "texts": texts[:size].tolist(),
            "acts": acts[:size].tolist(),
            "actNames": fit.names,
            "actTitles": [act.title for act in fit.acts],
            "actWords": [" · ".join(a.words[:3]) if a.title != a.name else "" for a in fit.acts],
            "confidence": confidence[:size].tolist(),
        }
        text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()

    size = int(np.searchsorted(np.cumsum(list(map(len, texts))), MAX_CHARACTERS, "right"))
    while len(packed := first(size)) > MAX_PACKED and size:
        size = int(0.97 * size * MAX_PACKED / len(packed))
    return Transcripts(packed, size)
