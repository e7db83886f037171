"""``Speaker: text`` at the start of a line, told apart from a colon in a sentence."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from dialact.readers.sentences import ends_sentence

TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp][Mm])?"
NAME = r"[^\s:：\[(<\"“][^:：?!\"“]{0,59}?"
# Ann: text, [00:01] Ann: text, Ann (00:01): text, [Ann]: text and A.12: text
INLINE_LABEL = regex.compile(
    rf"(?:[\[(]?(?P<time>{TIME})[\])]?\s*+(?:-\s*+)?)?+"
    rf"(?:\[(?P<name>{NAME})\]|(?P<name>{NAME})(?:\.(?P<number>\d{{1,9}}))?)"
    rf"(?:\s?[\[(](?P<time>{TIME})[\])])?"
    r"\s?(?:：|(?<!\d):(?![/)(])|:(?![\d/)(]))\s*+(?P<text>.*)"  # Not 10:30, http:// or :)
)
# "Ann  0:03" above the text, as transcription services write it
HEADING_LABEL = regex.compile(rf"(?P<name>{NAME})(?:\s\s|\t)\s*+(?P<time>{TIME})(?P<text>)")


class Line(NamedTuple):
    """A line's text, and what stood before it. The speaker is None where there is no label."""

    text: str
    speaker: str | None = None
    time: str = ""
    number: int | None = None


def split_labels(lines: Sequence[str]) -> list[Line]:
    """Take the speaker off each stripped line that has one.

    A label counts if it has a time, or comes back, or looks like a name and stands where a turn
    can begin, which is not in the middle of a sentence.
    """
    found = [_label(line) for line in lines]
    uses = Counter(line.speaker for line, text in zip(found, lines, strict=True) if text)
    dense = uses[None] <= 0.1 * uses.total()
    begun = False
    for at, line in enumerate(found):
        if line.speaker is None:
            continue
        named = _looks_like_name(line.speaker)
        returns = uses[line.speaker] > (1 if named or dense else 2)
        if line.time or returns or (named and (not begun or _is_finished(found[at - 1]))):
            begun = True
        else:
            found[at] = Line(lines[at])
    return found


def _is_finished(line: Line) -> bool:
    """Whether a line is blank, a turn on one line, or the end of a sentence."""
    if line.speaker is not None:
        return bool(line.text)
    return not line.text or ends_sentence(line.text)


def _label(line: str) -> Line:
    match = HEADING_LABEL.fullmatch(line) or INLINE_LABEL.fullmatch(line)
    if not match:
        return Line(line)
    number = match.groupdict().get("number")
    return Line(match["text"], match["name"].strip(), match["time"] or "", number and int(number))


def _looks_like_name(label: str) -> bool:
    """Whether a label is one word, or a few of which the first and last are not in lower case."""
    words = label.split("(")[0].split()
    return len(words) == 1 or (len(words) <= 4 and not (words[0].islower() or words[-1].islower()))
