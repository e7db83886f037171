"""Named entities replaced by their class, as Crook et al. do, from patterns and word lists."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import regex

from dialact.features.settings import EntityRules
from dialact.features.taggers import Word
from dialact.features.tokenise import LETTER, normalise
from dialact.models.errors import InputError

_BUNDLED = {"dihana": files("dialact.features") / "entity_lists" / "dihana.toml"}
# Anywhere but inside a word. Unlike \b, it holds between the characters of unspaced scripts.
_EDGE = rf"(?!(?<={LETTER}\p{{M}}*)(?:{LETTER}|\p{{M}}))"


def read_rules(source: str) -> EntityRules:
    """Return the rules in a TOML file, or in the bundled list of that name."""
    try:
        return tomllib.loads(_BUNDLED.get(source, Path(source)).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read entities from {source!r}: {error}. Give a TOML file in UTF-8, or one of "
            f"the bundled lists: {', '.join(_BUNDLED)}."
        ) from error


class Entities:
    """Finds entities in text.

    Of two that overlap, the first to begin wins, then the longest, then the first class listed.

    Parameters
    ----------
    rules
        For each class, its ``words`` (words or phrases) and ``patterns`` (regular expressions).
        Both match whole words of the normalised, lower-cased text.
    """

    def __init__(self, rules: EntityRules) -> None:
        self._patterns = [
            (f"<{normalise(name)}>", _compile(name, pattern))
            for name, rule in rules.items()
            for pattern in _patterns(name, rule)
        ]

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and ``<class>`` of each entity in a normalised text, in order."""
        found = sorted(
            (match.start(), -match.end(), rank, token)
            for rank, (token, pattern) in enumerate(self._patterns)
            for match in pattern.finditer(text, overlapped=True)
            if match.group()
        )
        covered = 0
        for start, negated_end, _, token in found:
            if start >= covered:
                covered = -negated_end
                yield start, covered, token

    def replace(self, text: str) -> str:
        """Return the normalised text with ``<class>`` for each entity."""
        text = normalise(text)
        parts, done = [], 0
        for start, end, token in self.spans(text):
            parts += [text[done:start], token]
            done = end
        return "".join([*parts, text[done:]])

    def replace_words(self, words: Sequence[Word]) -> list[Word]:
        """Return tagged words, with one word ``<class>`` for those that each entity touches.

        This follows tagging, so that the tagger sees the utterance as it was spoken.
        """
        texts = [normalise(word.text) for word in words]
        owners = [index for index, text in enumerate(texts) for _ in text]
        joined = "".join(texts)
        result: list[Word] = []
        done = 0
        for start, end, token in self.spans(joined):
            result += [*words[done : owners[start]], Word(joined[start:end], token, token, False)]
            done = owners[end - 1] + 1
        return [*result, *words[done:]]


def _patterns(name: str, rule: Mapping[str, Sequence[str]]) -> list[str]:
    if not regex.fullmatch(r"\p{L}[\w-]*", name):
        raise InputError(f"An entity class must be named by a single word, not {name!r}.")
    if not (isinstance(rule, Mapping) and rule and set(rule) <= {"words", "patterns"}):
        raise InputError(
            f"The entity class {name!r} must have words, patterns or both, and no more."
        )
    for kind, values in rule.items():
        if not (isinstance(values, list | tuple) and all(isinstance(v, str) for v in values)):
            raise InputError(f"The {kind} of the entity class {name!r} must be a list of strings.")
    phrases = sorted(map(normalise, rule.get("words", ())), key=len, reverse=True)
    # Transcripts often join the words of a name with underscores.
    listed = "|".join(r"[\s_]+".join(map(regex.escape, phrase.split())) for phrase in phrases)
    return [pattern for pattern in (listed, *rule.get("patterns", ())) if pattern]


def _compile(name: str, pattern: str) -> regex.Pattern:
    try:
        regex.compile(pattern, regex.V1)  # alone, so that an error's position is the user's own
        return regex.compile(rf"{_EDGE}(?:{pattern}){_EDGE}", regex.V1 | regex.IGNORECASE)
    except regex.error as error:
        raise InputError(f"The pattern {pattern!r} of {name!r} is not valid: {error}.") from error
