"""The ``cues`` feature set: short views of an utterance that say what it does, not what about."""

import numpy as np
from jaxtyping import Int

from dialact.corpus import Corpus
from dialact.features.tokens import Tokens, number
from dialact.features.views import View

COMMON_WORDS = 100
LENGTH_BOUNDS = (1, 2, 3, 5, 8, 13, 21)


def views(corpus: Corpus, tokens: Tokens, min_count: int) -> dict[str, View]:
    """Return the views of a corpus, given its tokens in dialogue order."""
    lengths = Tokens.one_each(
        np.digitize(tokens.lengths, LENGTH_BOUNDS), [f"{bound}+" for bound in (0, *LENGTH_BOUNDS)]
    )
    speakers = Tokens.one_each(*number(corpus.in_dialogue_order(corpus.table["speaker"])))
    is_last = tokens.positions == np.repeat(tokens.lengths - 1, tokens.lengths)
    return {
        "word": View(tokens.distinct(), min_count, max_words=COMMON_WORDS),
        "first": View(tokens.where(tokens.positions == 0), min_count, pool_rare=True),
        "last": View(tokens.where(is_last), min_count, pool_rare=True),
        "length": View(lengths),
        "speaker": View(speakers, useful=len(speakers.words) == 2),
    }


def contexts(corpus: Corpus) -> Int[np.ndarray, " utterance"]:
    """Return 1 where the speaker changes within a dialogue, and 0 elsewhere."""
    speakers, _ = number(corpus.in_dialogue_order(corpus.table["speaker"]))
    return np.asarray((np.diff(speakers, prepend=0) != 0) & ~corpus.starts, np.int32)
