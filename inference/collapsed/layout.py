"""Dialogues arranged for the compiled loops, in arrays of a few standard sizes."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int
from scipy import sparse

from dialact.inference.xla import bucket, on_cpu, padded
from dialact.models.data import FREE, Dialogues

CHUNK = 4
"""Tokens multiplied in one step. Four counts of up to 2^29 cannot overflow a float32."""

EXACT_FLOATS = 2**24
"""Counts are float32, which spares a conversion, unless there are more tokens than it can count."""

WORD, TOTAL = range(2)
OPENS = -1
"""The context of an utterance that opens a dialogue, and of the slot after the last utterance."""


class Layout(NamedTuple):
    """The corpus as the sweep reads it.

    Tokens name their rows of the counts, as in `dialact.inference.word_rows`. They come in chunks,
    filled up with a blank row, whose probability is 1.

    Attributes
    ----------
    chunks
        For each token its `WORD` row and its view's `TOTAL` row.
    ranks
        How many of the utterance's earlier tokens use each of those. The paper's rule wants the
        number of all its uses instead.
    rows, uses
        The rows that each utterance adds to, and how much.
    """

    num_utterances: Int[Array, ""]
    contexts: Int[Array, " utterance"]
    pinned: Int[Array, " utterance"]
    chunk_offsets: Int[Array, " utterance"]
    chunks: Int[Array, "chunk 2 CHUNK"]
    ranks: Float[Array, "chunk 2 CHUNK"]
    row_offsets: Int[Array, " utterance"]
    rows: Int[Array, " use"]
    uses: Float[Array, " use"]


def utterance_slots(data: Dialogues) -> int:
    """Return the padded length of arrays over utterances."""
    return bucket(data.num_utterances + 1, 2**15)


def count_type(data: Dialogues) -> type:
    """Return the type in which words are counted."""
    return np.float32 if len(data.tokens) <= EXACT_FLOATS else np.int32


def _ranks(uses: Int[np.ndarray, " use"], exact: bool) -> Int[np.ndarray, " token"]:
    if not exact:
        return np.repeat(uses, uses)
    firsts = np.cumsum(uses, dtype=np.int32) - uses
    return np.asarray(np.arange(uses.sum(), dtype=np.int32) - np.repeat(firsts, uses))


def arrange(data: Dialogues, exact: bool) -> Layout:
    """Lay out `data` for the exact emission term, or for the paper's."""
    words = data.counts()
    in_view = sparse.csr_array(np.eye(data.num_views, dtype=np.int32)[data.views])
    totals = (words @ in_view).sorted_indices()
    uses = sparse.hstack([words, totals], format="csr")

    chunk_offsets = np.append([0], np.cumsum(-(-data.lengths // CHUNK))).astype(np.int32)
    places = np.arange(len(data.tokens), dtype=np.int32)
    places += np.repeat(CHUNK * chunk_offsets[:-1] - data.offsets[:-1], data.lengths)
    chunk, token = np.divmod(places, CHUNK)
    chunks = np.zeros((bucket(chunk_offsets[-1], 2**17), 2, CHUNK), np.int32)
    ranks = np.zeros(chunks.shape, np.float32)
    chunks[: chunk_offsets[-1]] = data.num_words + data.num_views
    chunks[chunk, WORD, token] = np.repeat(words.indices, words.data)
    chunks[chunk, TOTAL, token] = np.repeat(data.num_words + totals.indices, totals.data)
    ranks[chunk, WORD, token] = _ranks(words.data, exact)
    ranks[chunk, TOTAL, token] = _ranks(totals.data, exact)

    size, num_uses = utterance_slots(data), bucket(uses.nnz, 2**19)
    contexts = np.append(np.where(data.starts, OPENS, data.contexts), [OPENS])
    arrays = {
        "num_utterances": np.int32(data.num_utterances),
        "contexts": padded(contexts.astype(np.int32), size),
        "pinned": padded((data.pins != FREE).astype(np.int32), size),
        "chunk_offsets": padded(chunk_offsets, size),
        "chunks": chunks,
        "ranks": ranks,
        "row_offsets": padded(uses.indptr.astype(np.int32), size),
        "rows": padded(uses.indices.astype(np.int32), num_uses),
        "uses": padded(uses.data.astype(np.float32), num_uses),
    }
    return Layout(**on_cpu(arrays))
