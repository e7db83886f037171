"""Split text in any script into words and punctuation, with no dictionary."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import regex
from jaxtyping import Int

from dialact.features.tokens import Tokens, Value, number

# Scripts that put no spaces between words. Complex_Context is Thai, Lao, Khmer, Burmese and kin.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Javanese}\p{Balinese}\p{lb=SA}ー]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
"""The pattern of a letter or digit in a script that puts spaces between its words."""
_LETTERS = rf"(?:{LETTER}[\p{{M}}\u200c\u200d]*)+"
_TOKEN = regex.compile(
    rf"""
      \n | [a-z]++(?=[,.?]?\n) | [,.?](?=\n)    # the commonest cases first, only for speed
    | <\p{{L}}[\p{{L}}\p{{M}}\p{{N}}_-]*>       # an entity's class, or a note such as <laughter>
    | \d\u20E3                                  # a keycap emoji, which begins with a digit
    | {_LETTERS} (?: (?:['_-]|(?<=\d)[.,:/](?=\d)) {_LETTERS} )*    # don't, uh-huh, 10:30
    | \p{{Katakana}} [\p{{Katakana}}ー]*         # a run of katakana is nearly always one word
    | [เ-ไເ-ໄ]? [{UNSPACED}--\p{{M}}] [\p{{M}}ะาๅະາー]*    # one character, with its vowels
    | \.\.\.
    | (?=[\p{{P}}\p{{S}}\p{{Extended_Pictographic}}]) \X    # one mark, or one whole emoji
    """,
    regex.VERBOSE | regex.V1,
)
_REPEATED_MARK = regex.compile(r"([\p{P}--[.]])\1+", regex.V1)
_ELLIPSIS = regex.compile(r"\.{2,}")
_VARIANTS = (
    # The accent and the dotted I go first, because NFKC and lower-casing would split them in two.
    dict.fromkeys("’‘ʼ´`", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑", "-")
    | {"İ": "i", "\u200b": " "}
    # Soft hyphen, joiner, byte-order mark, marks of direction and emoji style, Arabic stretching.
    | dict.fromkeys("\u00ad\u2060\ufeff\u200e\u200f\ufe0e\ufe0f\u0640", "")
)
_VARIANT = regex.compile(f"[{''.join(_VARIANTS)}]")


def normalise(text: str) -> str:
    """Return the text in lower case, with one spelling for characters that look alike."""
    text = _VARIANT.sub(lambda match: _VARIANTS[match[0]], text)
    return unicodedata.normalize("NFKC", text).lower()


def split(text: str) -> list[str]:
    """Return the tokens of a text, and a newline for each line that it ends."""
    text = _ELLIPSIS.sub("...", _REPEATED_MARK.sub(r"\1", normalise(text)))
    return list(_TOKEN.findall(text))


def tokenise(texts: Iterable[str]) -> Tokens:
    """Split each text into lower-cased words, punctuation marks and emoji.

    Scripts written without spaces, such as Japanese, Chinese and Thai, give one token a character.

    Examples
    --------
    >>> tokenise(["Uh-huh, I don’t know!!", "¿Qué?"]).to_lists()
    [['uh-huh', ',', 'i', "don't", 'know', '!'], ['¿', 'qué', '?']]
    """
    # No token spans a space, so the pattern need only see each distinct chunk between spaces.
    # Chunks are bytes, which split and hash faster than strings.
    rows, distinct_texts = number(texts)
    spaced = (
        b"".join([text.encode(errors="replace") + b" \xff " for text in batch]).split()
        for batch in _batches(distinct_texts)
    )
    chunk_ids, chunk_offsets, chunks = _number_rows(spaced, end=b"\xff")  # never in UTF-8
    lines = (split(b"\n".join([*batch, b""]).decode()) for batch in _batches(chunks))
    pieces = Tokens(*_number_rows(lines, end="\n")).take(chunk_ids)
    return Tokens(pieces.ids, pieces.offsets[chunk_offsets], pieces.words).take(rows)


def _batches(values: list[Value], size: int = 500) -> Iterator[list[Value]]:
    """Yield the values in lists long enough to hide the cost of a call, and small in memory."""
    return (values[start : start + size] for start in range(0, len(values), size))


def _number_rows(
    batches: Iterable[list[Value]], end: Value
) -> tuple[Int[np.ndarray, " value"], Int[np.ndarray, " row+1"], list[Value]]:
    """Return ids, offsets and distinct values for a stream in which `end` closes each row."""
    ids, values = number(chain.from_iterable(chain([[end]], batches)))
    ends = np.flatnonzero(ids == 0)
    return ids[ids > 0] - 1, ends - np.arange(len(ends)), values[1:]
