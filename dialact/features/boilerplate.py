"""Handles, greetings and signatures that a speaker puts on every turn, and that hide its act."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Self

import numpy as np
import regex
from jaxtyping import Int

from dialact.corpus import Corpus
from dialact.features.tokens import Tokens

MAX_TOKENS = 40
"""The longest opening or closing that is looked for."""

CONSTANCY = 0.6
"""How far from chance towards always a speaker must repeat a phrase, within a dialogue."""

_LINK = regex.compile(r"\b(?:https?://|www\.)[!-~]*[\w/]", regex.ASCII)
_HANDLE = regex.compile(r"(?<!\S)(?:@\w+(?:[.-]\w+)*[:,]?|[#^][A-Za-z]\w+)", regex.ASCII)
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}+")

Phrase = tuple[str, ...]


def without_handles(texts: Iterable[str]) -> list[str]:
    """Remove @handles, #tags and ^initials, and write each link as ``<link>``."""
    return [
        _HANDLE.sub("", _LINK.sub(" <link> ", text))
        if "@" in text or "#" in text or "^" in text or "://" in text or "www." in text  # for speed
        else text
        for text in texts
    ]


@dataclass(frozen=True)
class Boilerplate:
    """The phrases that open or close most of a speaker's turns, in the dialogues that have them."""

    openings: tuple[Phrase, ...] = ()
    closings: tuple[Phrase, ...] = ()

    @classmethod
    def learn(cls, corpus: Corpus, tokens: Tokens) -> Self:
        """Find the phrases in a corpus, given its tokens in dialogue order."""
        table = corpus.table[["dialogue", "speaker", "text"]]
        sides = corpus.in_dialogue_order(
            table.groupby(["dialogue", "speaker"], sort=False).ngroup()
        )
        # To say one thing again and again is an act, so each distinct turn counts once.
        rows = np.flatnonzero(~corpus.in_dialogue_order(table.duplicated()))
        turns, sides = tokens.take(rows), sides[rows]
        # The full stop or question mark before a signature belongs to the turn.
        closings = {
            tuple(dropwhile(_ENDS_SENTENCE.fullmatch, reversed(phrase)))
            for phrase in _constant_openings(turns.backwards(), sides)
        }
        return cls(tuple(sorted(_constant_openings(turns, sides))), tuple(sorted(closings - {()})))

    @classmethod
    def from_dict(cls, saved: Mapping[str, Sequence[Sequence[str]]]) -> Self:
        """Rebuild from the lists that JSON makes of the fields."""
        return cls(tuple(map(tuple, saved["openings"])), tuple(map(tuple, saved["closings"])))

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for the user, if there is any boilerplate."""
        note = "Greetings or signatures that a speaker puts on most turns are not used as cues."
        return (note,) if self.openings or self.closings else ()

    def strip(self, tokens: Tokens) -> Tokens:
        """Take the longest opening and closing from each utterance, where that leaves something."""
        if self.openings:
            tokens = _without_openings(tokens, self.openings)
        if self.closings:
            backwards = [phrase[::-1] for phrase in self.closings]
            tokens = _without_openings(tokens.backwards(), backwards).backwards()
        return tokens


def _constant_openings(turns: Tokens, sides: Int[np.ndarray, " turn"]) -> list[Phrase]:
    """Return the openings that recur within a side, which is one speaker in one dialogue.

    All phrases grow together, a token at a time, for as long as they recur at all often.
    """
    side_sizes, lengths, found = np.bincount(sides), turns.lengths, []
    rows, phrases = np.arange(len(turns)), np.zeros(len(turns), np.int64)
    for length in range(1, MAX_TOKENS + 1):
        longer = lengths[rows] > length
        rows, phrases = rows[longer], phrases[longer]
        if not len(rows):
            break
        grown = phrases * len(turns.words) + turns.ids[turns.offsets[rows] + length - 1]
        _, examples, phrases = np.unique(grown, return_index=True, return_inverse=True)
        cells, counts = np.unique(phrases * len(side_sizes) + sides[rows], return_counts=True)
        phrase, side = np.divmod(cells, len(side_sizes))
        # Four pairs of turns without it are imagined, so that a coincidence is not enough.
        again = np.bincount(phrase, counts * (counts - 1)) / (
            np.bincount(phrase, counts * (side_sizes[side] - 1)) + 4
        )
        chance = np.minimum(np.bincount(phrases) / len(turns), 0.75)
        for start in turns.offsets[rows[examples[again > chance + CONSTANCY * (1 - chance)]]]:
            found.append(tuple(turns.words[word] for word in turns.ids[start : start + length]))
        recurs = again[phrases] > CONSTANCY / 3
        rows, phrases = rows[recurs], phrases[recurs]
    return found


def _without_openings(tokens: Tokens, openings: Sequence[Phrase]) -> Tokens:
    ids = {word: number for number, word in enumerate(tokens.words)}
    known = {tuple(ids.get(word, -1) for word in phrase) for phrase in openings}
    sizes = sorted({len(phrase) for phrase in known}, reverse=True)
    at_start = (tokens.positions == 0) & np.isin(tokens.ids, [phrase[0] for phrase in known])
    cuts = np.zeros(len(tokens), int)
    for row in tokens.utterances[at_start].tolist():
        turn = tuple(tokens.ids[tokens.offsets[row] : tokens.offsets[row + 1] - 1].tolist())
        cuts[row] = next((n for n in sizes if n <= len(turn) and turn[:n] in known), 0)
    return tokens.where(tokens.positions >= np.repeat(cuts, tokens.lengths))
