"""The ``cues`` feature set: short views of an utterance that say what it does, not what about."""

from dataclasses import replace

import numpy as np
import regex
from jaxtyping import Int
from scipy import sparse

from dialact.corpus import Corpus
from dialact.features.tokens import Tokens, number
from dialact.features.views import View
from dialact.models.information import total_entropy, total_information

COMMON_WORDS = 100
HEAD, TAIL = 8, 4
"""An act shows at the edges of an utterance. The middle of a long one is mostly topic."""

LENGTH_BOUNDS = (1, 2, 3, 5, 8, 13, 21)

ROLE_SHARE = 0.1
"""Speakers with fewer of the utterances than this count as one."""

ROLE_INFORMATION = 0.04
"""Speakers are roles if a word tells this share of who says it."""


def views(corpus: Corpus, tokens: Tokens, min_count: int) -> dict[str, View]:
    """Return the views of a corpus, given its tokens in dialogue order."""
    has_letter = np.array([bool(regex.search(r"[\p{L}\p{N}]", word)) for word in tokens.words])
    is_word = has_letter.astype(bool)[tokens.ids]
    words, positions = tokens.where(is_word), tokens.positions
    from_end = np.repeat(tokens.lengths - 1, tokens.lengths) - positions
    edges = tokens.where((positions < HEAD) | (from_end < TAIL))
    common = View(edges.distinct(), min_count, max_words=COMMON_WORDS)
    bounds = [f"{bound}+" for bound in (0, *LENGTH_BOUNDS)]
    return {
        "word": common,
        "first": View(words.where(words.positions == 0), min_count, pool_rare=True),
        "second": View(words.where(words.positions == 1), min_count, pool_rare=True),
        "last": View(tokens.where(from_end == 0), min_count, pool_rare=True),
        "marks": View(tokens.where(~is_word).distinct(), min_count),
        "length": View(Tokens.one_each(np.digitize(words.lengths, LENGTH_BOUNDS), bounds)),
        "speaker": _roles(corpus, common),
    }


def contexts(corpus: Corpus) -> Int[np.ndarray, " utterance"]:
    """Return 1 where the speaker changes within a dialogue, and 0 elsewhere."""
    speakers = _speakers(corpus).ids
    return np.asarray((np.diff(speakers, prepend=0) != 0) & ~corpus.starts, np.int32)


def _speakers(corpus: Corpus) -> Tokens:
    return Tokens.one_each(*number(corpus.in_dialogue_order(corpus.table["speaker"])))


def _roles(corpus: Corpus, words: View) -> View:
    """Return the view of speakers, which is useful if they speak differently, as roles do."""
    view = View(_speakers(corpus), int(ROLE_SHARE * len(corpus)), pool_rare=True)
    roles, said = (each.counts(each.learn_vocabulary()) for each in (view, words))
    return replace(view, useful=_information_share(roles.T @ said) > ROLE_INFORMATION)


def _information_share(table: sparse.csr_array) -> float:
    """Return the share of the rows' entropy that the column gives away, beyond chance."""
    cells = table.toarray()
    rows = cells.sum(axis=1)
    # Independent rows and columns show half a nat for each degree of freedom.
    chance = np.prod(np.array(cells.shape) - 1) / 2 / np.log(2)
    information = total_information(rows, cells.sum(axis=0), cells)
    return float((information - chance) / max(total_entropy(rows), 1))
