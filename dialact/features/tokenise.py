"""Split text in any script into words and punctuation, with no dictionary."""

import unicodedata
from collections.abc import Iterable

import regex

from dialact.features.tokens import Tokens, number

# Scripts that put no spaces between words. Complex_Context is Thai, Lao, Khmer, Burmese and kin.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Javanese}\p{Balinese}\p{lb=SA}ー]"
LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
"""The pattern of a letter or digit in a script that puts spaces between its words."""
_LETTERS = rf"(?:{LETTER}[\p{{M}}\u200c\u200d]*)+"
_TOKEN = regex.compile(
    rf"""
      <\p{{L}}[\p{{L}}\p{{M}}\p{{N}}_-]*>       # an entity's class, or a note such as <laughter>
    | \d\uFE0F?\u20E3                           # a keycap emoji, which begins with a digit
    | {_LETTERS} (?: (?:['_-]|(?<=\d)[.,:/](?=\d)) {_LETTERS} )*    # don't, uh-huh, 10:30
    | \p{{Katakana}} [\p{{Katakana}}ー]*         # a run of katakana is nearly always one word
    | [เ-ไເ-ໄ]? [{_UNSPACED}--\p{{M}}] [\p{{M}}ะาๅະາー]*    # one character, with its vowels
    | \.\.\.
    | (?=[\p{{P}}\p{{S}}\p{{Extended_Pictographic}}]) \X    # one mark, or one whole emoji
    """,
    regex.VERBOSE | regex.V1,
)
_REPEATED_MARK = regex.compile(r"([\p{P}--[.]])\1+", regex.V1)
_ELLIPSIS = regex.compile(r"\.{2,}")
_VARIANTS = str.maketrans(
    # The accent and the dotted I go first, because NFKC and lower-casing would split them in two.
    dict.fromkeys("’‘ʼ´`", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑", "-")
    | {"İ": "i", "\u200b": " "}
    # Soft hyphen, word joiner, byte-order mark, direction marks, and the Arabic stretching line.
    | dict.fromkeys("\u00ad\u2060\ufeff\u200e\u200f\u0640", "")
)


def normalise(text: str) -> str:
    """Return the text in lower case, with one spelling for characters that look alike."""
    if not text.isascii() or "`" in text:
        text = unicodedata.normalize("NFKC", text.translate(_VARIANTS))
    return text.lower()


def split(text: str) -> list[str]:
    """Return the tokens of one text."""
    text = normalise(text)
    if text.isascii() and text.isalnum():
        return [text]
    return list(_TOKEN.findall(_ELLIPSIS.sub("...", _REPEATED_MARK.sub(r"\1", text))))


def tokenise(texts: Iterable[str]) -> Tokens:
    """Split each text into lower-cased words, punctuation marks and emoji.

    Scripts written without spaces, such as Japanese, Chinese and Thai, give one token a character.

    Examples
    --------
    >>> tokenise(["Uh-huh, I don’t know!!", "¿Qué?"]).to_lists()
    [['uh-huh', ',', 'i', "don't", 'know', '!'], ['¿', 'qué', '?']]
    """
    # No token spans a space, so the pattern need only see each distinct spaced chunk once.
    rows, distinct_texts = number(texts)
    chunks = Tokens.from_lists(map(str.split, distinct_texts))
    pieces = Tokens.from_lists(map(split, chunks.words)).take(chunks.ids)
    return Tokens(pieces.ids, pieces.offsets[chunks.offsets], pieces.words).take(rows)
