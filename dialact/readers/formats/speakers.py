"""The conventions of written transcripts: ``Speaker: text``, dividers, and sounds in brackets."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from dialact.readers.notes import Notes
from dialact.readers.sentences import close_gaps, ends_sentence

TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp][Mm])?"
NAME = r"[^\s:：\[(<\"“][^:：?!\"“\t]{0,99}?"
# Ann: text, [00:01] Ann: text, Ann (00:01): text, [Ann]: text and A.12: text
INLINE_LABEL = regex.compile(
    rf"(?:[\[(]?(?P<time>{TIME})[\])]?\s*+(?:-\s*+)?)?+"
    rf"(?:\[(?P<name>{NAME})\]|\*\*(?P<name>{NAME})(?:\*\*)?"
    rf"|(?P<name>{NAME})(?:\.(?P<number>\d{{1,9}}))?)"
    rf"(?:\s?[\[(](?P<time>{TIME})[\])])?"
    r"\s?(?:：|(?<!\d):(?![/)(])|:(?![\d/)(]))(?:\*\*(?=\s|$))?\s*+(?P<text>.*)"  # Not 10:30 or :)
)
# "Ann  0:03" or "[Ann] 09:00:10" above the text, as transcription services write it
HEADING_LABEL = regex.compile(
    rf"(?:(?P<name>{NAME})(?:\s\s|\t)|\[(?P<name>{NAME})\]\s)\s*+(?P<time>{TIME})(?P<text>)"
)
DIVIDER = re.compile(
    r"[-=*_#~ ]{3,}|[-=*#\s]*(dialog(ue)?|conversation|call|chat) #?\d+[-=*#:\s]*", re.IGNORECASE
)
USERS = {"user", "human"}
CHAT_MODELS = {"assistant", "ai", "chatgpt", "gpt", "claude", "gemini"}

# Brackets also hold speech, such as a replaced name or an overlap, so only these words go.
SOUND_WORDS = (
    r"laugh(?:s|ing|ter)?|chuckl(?:es|ing)|giggl(?:es|ing)|cough(?:s|ing)?|sigh(?:s|ing)?"
    r"|gasps|groans|sniff(?:s|ing)|sobs|sobbing|clears throat|throat[ _]clearing|breathing|lipsmack"
    r"|applause|cheering|music|noise|static|beep|silence|pause|blank_audio|cross ?talk"
    r"|inaudible|unintelligible|indistinct|door (?:slams|opens|closes)|phone (?:rings|ringing)"
    r"|risas?|música|aplausos|musique|rires|applaudissements|musik|applaus|lacht|笑い?|音楽|拍手"
)
SOUND = re.compile(
    rf"[\[(<]{{1,2}} ?(?:(?:all|both|audience|background|long|short|soft|upbeat|dramatic) )?"
    rf"(?:{SOUND_WORDS})(?: (?:playing|plays|continues|chatter))?(?: [\d:.]+)?"
    r" ?[\])>]{1,2}(?![:(])",
    re.IGNORECASE,
)


class Line(NamedTuple):
    """A line's text, and what stood before it. The speaker is None where there is no label."""

    text: str
    speaker: str | None = None
    time: str = ""
    number: int | None = None


def without_sounds(text: str, notes: Notes) -> str:
    """Remove a transcriber's usual notes of sounds, such as ``[laughter]``."""
    words, num_sounds = SOUND.subn(" ", text)
    if not num_sounds:
        return text
    notes.left_out("note(s) of a sound", num_sounds)
    return close_gaps(words)


def line_labels(lines: Sequence[str]) -> list[Line]:
    """Take the speaker off each stripped line that has one.

    Where the speakers who come back have most lines, and hardly a line has no label, every label
    counts. Otherwise one counts if it has a time, or comes back, or looks like a name and stands
    where a turn can begin, which is not in the middle of a sentence.
    """
    found = [_label(line) for line in lines]
    if "" in lines and (parties := _chat_parties(found)):
        return [
            line if line.speaker in parties else Line(text)
            for line, text in zip(found, lines, strict=True)
        ]
    uses = Counter(line.speaker for line, text in zip(found, lines, strict=True) if text)
    timed = Counter(line.speaker for line in found if line.time)
    # In a log whose speakers always have a time, a label with none is a part of a message.
    is_log = 2 * timed.total() > uses.total() - uses[None] and all(
        timed[name] == uses[name] for name in timed
    )
    unwrapped = uses[None] <= 0.1 * uses.total()
    recurring = sum(count for name, count in uses.items() if name and count > 1)
    trusted = unwrapped and 2 * recurring >= uses.total()
    begun = False
    for at, line in enumerate(found):
        if line.speaker is None or line.time:
            begun |= bool(line.time)
            continue
        named = _looks_like_name(line.speaker)
        returns = uses[line.speaker] > (1 if named or unwrapped else 2)
        at_break = not begun or _is_finished(found[at - 1])
        if returns or (not is_log and (trusted or (named and at_break))):
            begun = True
        else:
            found[at] = Line(lines[at])
    return found


def _chat_parties(lines: Sequence[Line]) -> set[str]:
    """Return the speakers of a chat with a model, if this is one.

    A model's answers are full of lines such as ``Step 1: ...``, so another label must be frequent.
    """
    uses = Counter(line.speaker for line in lines if line.speaker)
    folded = set(map(str.casefold, uses))
    if not (folded & USERS and folded & CHAT_MODELS):
        return set()
    parties = {name for name in uses if name.casefold() in USERS | CHAT_MODELS | {"system"}}
    frequent = max(2, sum(uses[name] for name in parties) / 3)
    return parties | {name for name, count in uses.items() if count > frequent}


def cue_labels(lines: Sequence[str], opens_cue: Sequence[bool]) -> list[Line]:
    """Take the speakers off the lines of subtitles.

    Where most cues open with a label, as Zoom's do, each such label counts whatever it looks like.
    """
    labels = line_labels(lines)
    openings = {at: _label(line) for at, line in enumerate(lines) if opens_cue[at]}
    named = {at: label for at, label in openings.items() if label.speaker}
    if len(named) > 1 and 3 * len(named) > 2 * len(openings):
        return [named.get(at, label) for at, label in enumerate(labels)]
    # A lone "Remember: ..." in captions that name nobody is not a speaker.
    names = [label.speaker for label in labels if label.speaker]
    if names and (labels[0].speaker or len(set(names)) < len(names) or names[0].isupper()):
        return labels
    return list(map(Line, lines))


def _is_finished(line: Line) -> bool:
    """Whether a line is blank, a turn on one line, or the end of a sentence."""
    if line.speaker is not None:
        return bool(line.text)
    return not line.text or ends_sentence(line.text)


def _label(line: str) -> Line:
    if ":" not in line and "：" not in line:
        return Line(line)
    match = HEADING_LABEL.fullmatch(line) or INLINE_LABEL.fullmatch(line)
    if not match:
        return Line(line)
    number = match.groupdict().get("number")
    return Line(match["text"], match["name"].strip(), match["time"] or "", number and int(number))


def _looks_like_name(label: str) -> bool:
    """Whether a label is one word, or a few of which the first and last are not in lower case."""
    words = label.split("(")[0].split()
    return len(words) == 1 or (len(words) <= 6 and not (words[0].islower() or words[-1].islower()))
