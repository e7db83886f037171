"""Splitting turns into sentences, in any language and with no model."""

import re
from collections.abc import Iterator

import regex

CLOSERS = r"""[\p{Pe}\p{Pf}"'*_]*+"""
# Scripts that put no space after a sentence have stops of their own. A line ends one too.
BOUNDARY = regex.compile(
    rf"(?:[。！？｡]++(?![」』）])|(?<!\p{{STerm}})\p{{STerm}}++{CLOSERS}(?=\s|$))\s*+|\n\s*+"
)
# What a full stop follows when it does not end the sentence.
ABBREVIATION = regex.compile(
    r"""(?:^|[\s(])(?:
        (?!I\.)\p{Lu}                       # J. Smith
      | (?:\p{L}\.)+\p{L}                   # e.g., U.S.
      | Mrs?|Ms|Drs?|Dra|Prof|St|Sra?|Jr|Mme|Mlle|Hr|Fr|Nr|vs|cf|ca|approx|bzw
    )\.\s*$ | ^\d{1,3}\.\s*$                # the number of a list item
    """,
    regex.VERBOSE,
)
UNSPACED = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Thai}，！？]+")
WORD = regex.compile(r"[\p{L}\p{N}]")


def _ends(text: str) -> Iterator[int]:
    """Yield where each sentence that ends in a stop or a line break does so."""
    start = 0
    for boundary in BOUNDARY.finditer(text):
        mark, end = boundary[0], boundary.end()
        if "\n" not in mark:
            carries_on = text[end : end + 1].islower() and mark.rstrip() not in (".", "?", "!")
            if carries_on or ABBREVIATION.search(text[max(start, end - 20) : end]):
                continue
        start = end
        yield end


def ends_sentence(text: str) -> bool:
    """Whether a text ends where a sentence does."""
    return len(text) in _ends(text)


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences. Marks with no word stay with a neighbour, and nothing is lost."""
    spans: list[list[int]] = []
    start, opened = 0, False
    for end in [*_ends(text), len(text)]:
        has_word = bool(WORD.search(text, start, end))
        if spans and not (has_word and opened):
            spans[-1][1] = end
        else:
            spans.append([start, end])
        start, opened = end, opened or has_word
    return [text[start:end].strip() for start, end in spans] if len(spans) > 1 else [text]


def close_gaps(text: str) -> str:
    """Close the gaps that removing markup leaves, and drop marks that no word comes before."""
    return re.sub(r" (?=[.,?!]+(?: |$))", "", " ".join(text.split())).lstrip(".,?! ")


def join_pieces(first: str, second: str) -> str:
    """Join two pieces of a sentence, with a space unless its script has none."""
    unspaced = UNSPACED.fullmatch(first[-1:] + second[:1])
    return (first + second if unspaced else f"{first} {second}").strip()
