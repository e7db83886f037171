"""The ``cues`` feature set: short views of an utterance that say what it does, not what about."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import regex
from jaxtyping import Bool, Int

from dialact.corpus import Corpus
from dialact.features import roles
from dialact.features.tokenise import UNSPACED
from dialact.features.tokens import Tokens, number
from dialact.features.views import View

COMMON_WORDS = 100
HEAD, TAIL = 8, 4
"""An act shows at the edges of an utterance. The middle of a long one is mostly topic."""

LENGTH_BOUNDS = (1, 2, 3, 5, 8, 13, 21)

_WORD, _NUMBER = regex.compile(r".*[\p{L}\p{N}]"), regex.compile(r"\d")
_CHARACTER = regex.compile(UNSPACED, regex.V1)


def min_count(num_utterances: int) -> int:
    """Return how often a cue must occur: twice in 100 utterances, and ten times from 3,000 on."""
    return int(np.clip(round(0.18 * num_utterances**0.5), 2, 10))


def pool_numbers(tokens: Tokens) -> Tokens:
    """Count every word that begins with a digit as ``<number>``."""
    ids, words = number("<number>" if _NUMBER.match(word) else word for word in tokens.words)
    return Tokens(ids[tokens.ids], tokens.offsets, words)


def views(corpus: Corpus, tokens: Tokens, min_count: int) -> dict[str, View]:
    """Return the views of a corpus, given its tokens in dialogue order."""
    is_word = tokens.matches(_WORD)
    words, positions = tokens.where(is_word), tokens.positions
    from_end = np.repeat(tokens.lengths - 1, tokens.lengths) - positions
    edges = _with_pairs(tokens, (positions < HEAD) | (from_end < TAIL))
    bounds = [f"{bound}+" for bound in (0, *LENGTH_BOUNDS)]
    return {
        "word": View(edges.distinct(), min_count, max_words=COMMON_WORDS),
        "first": View(words.where(words.positions == 0), min_count, pool_rare=True),
        "second": View(words.where(words.positions == 1), min_count, pool_rare=True),
        "last": View(tokens.where(from_end == 0), min_count, pool_rare=True),
        "marks": View(tokens.where(~is_word).distinct(), min_count),
        "length": View(Tokens.one_each(np.digitize(words.lengths, LENGTH_BOUNDS), bounds)),
        **roles.views(corpus),
    }


def learn_vocabularies(corpus: Corpus, views: Mapping[str, View]) -> dict[str, list[str]]:
    """Return the vocabulary of each view, with at most one of the views of roles."""
    dialogues = np.cumsum(corpus.starts) - 1
    learned = {
        name: views[name].learn_vocabulary(dialogues)
        for name in ("word", "first", "second", "last", "marks")
    }
    # In a handful of turns, every word may be rare or tied to its dialogue.
    learned["word"] = learned["word"] or replace(views["word"], min_count=1).learn_vocabulary()
    learned["length"] = views["length"].learn_vocabulary()
    said = views["word"].counts(learned["word"])
    return learned | roles.learn_vocabulary(views, said, dialogues)


def contexts(corpus: Corpus) -> Int[np.ndarray, " utterance"]:
    """Return 1 where the speaker changes within a dialogue, and 0 elsewhere."""
    speakers = roles.speakers(corpus).ids
    return np.asarray((np.diff(speakers, prepend=0) != 0) & ~corpus.starts, np.int32)


def _with_pairs(tokens: Tokens, keep: Bool[np.ndarray, " token"]) -> Tokens:
    """Return the kept tokens and, in scripts with no spaces, each pair of neighbours among them.

    A character alone says too little, and most words in those scripts have two.
    """
    is_character = keep & tokens.matches(_CHARACTER)
    if not is_character.any():
        return tokens.where(keep)
    ends_pair = is_character & np.roll(is_character, 1) & (tokens.positions > 0)
    size = len(tokens.words)
    codes = np.roll(tokens.ids, 1)[ends_pair].astype(np.int64) * size + tokens.ids[ends_pair]
    pairs, pair_ids = np.unique(codes, return_inverse=True)
    ids = np.column_stack([tokens.ids, tokens.ids])
    ids[ends_pair, 1] = size + pair_ids
    names = [f"{tokens.words[pair // size]} {tokens.words[pair % size]}" for pair in pairs.tolist()]
    both = Tokens(ids.ravel(), 2 * tokens.offsets, tokens.words + names)
    return both.where(np.column_stack([keep, ends_pair]).ravel())
