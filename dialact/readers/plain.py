"""Plain transcripts: ``Speaker: text``, with blank lines between dialogues."""

import re
from dataclasses import dataclass
from statistics import median_low

from dialact.models.errors import InputError
from dialact.readers.notes import Notes
from dialact.readers.sentences import close_gaps
from dialact.readers.speakers import Line, split_labels
from dialact.readers.table import Table

FRONT_MATTER = re.compile(
    r"title|date|time|duration|location|place|subject|topic|participants|speakers|attendees|"
    r"present|transcri\w+( \w+)?|recorded( \w+)?|exported( \w+)?|source|file|language|notes?",
    re.IGNORECASE,
)
DIVIDER = re.compile(
    r"[-=*_#~ ]{3,}|[-=*#\s]*(dialog(ue)?|conversation|call|chat) #?\d+[-=*#:\s]*", re.IGNORECASE
)
# Such as <laughter>, [inaudible 00:12] and [crosstalk], but not [1], <3 or [a link](to here).
NOISE = re.compile(r"<+[^\W\d][\w ,'-]{2,60}>+|\[[^\W\d][\w :'-]{2,60}\](?!\()")
ASIDE = re.compile(r"\[[^\]]*\]|\(\([^)]*\)\)")


@dataclass
class Turn:
    """A labelled line, the lines that continue it, and what stands between it and the last."""

    place: int
    label: Line
    texts: list[str]
    blank_lines: int
    after_divider: bool


def read_plain(source: str, name: str, lines: list[str], notes: Notes) -> Table:
    """Read the lines of a plain transcript, whose dialogues are called after ``name``."""
    turns = _turns(lines, notes)
    if len(turns) < min(2, sum(1 for line in lines if line.strip())):
        raise InputError(
            f"{source} is not a transcript with lines such as 'Ann: Hello'. If it is a table, name "
            "its text column with --format csv --text-column; if each line is an utterance, put "
            "the header 'text' above them."
        )
    starts = _dialogue_starts(turns)
    notes.count(
        "Began a new dialogue at # break(s) in plain text: a rule, extra blank lines, or turn "
        "numbers that start again.",
        sum(starts[1:]),
    )
    several, timed = any(starts[1:]), any(turn.label.time for turn in turns)
    rows, number = [], 0
    for turn, start in zip(turns, starts, strict=True):
        number += start
        text = " ".join(filter(None, turn.texts))
        words, num_noises = NOISE.subn(" ", text)
        notes.left_out("transcriber's note(s) in brackets", num_noises)
        row = {
            "dialogue": f"{name}/{number}" if several else name,
            "speaker": turn.label.speaker,
            "text": close_gaps(words) if num_noises else text,
        }
        rows.append((turn.place, row | ({"time": turn.label.time} if timed else {})))
    return Table.from_records(source, rows)


def _turns(lines: list[str], notes: Notes) -> list[Turn]:
    texts = [line.strip() for line in lines]
    turns: list[Turn] = []
    last_place, divided = 0, False
    for place, (text, line) in enumerate(zip(texts, split_labels(texts), strict=True), 1):
        if not text:
            continue
        if DIVIDER.fullmatch(text):
            divided = True
        elif not turns and (line.speaker is None or FRONT_MATTER.fullmatch(line.speaker)):
            notes.left_out("line(s) before the first speaker")
        elif line.speaker is not None:
            turns.append(Turn(place, line, [line.text], place - last_place - 1, divided))
            divided = False
        elif ASIDE.fullmatch(text):
            notes.left_out("line(s) in brackets with no speaker")
        else:
            notes.count("Joined # line(s) with no speaker to the turn above.", any(turns[-1].texts))
            turns[-1].texts.append(text)
            divided = False
        last_place = place
    return turns


def _dialogue_starts(turns: list[Turn]) -> list[bool]:
    """Whether each turn opens a dialogue."""
    numbers = [turn.label.number for turn in turns if turn.label.number is not None]
    if len(numbers) == len(turns) and len(set(numbers)) > 2:
        return [
            at == 0 or (number <= 1 and numbers[at - 1] > 1) for at, number in enumerate(numbers)
        ]
    if any(turn.after_divider for turn in turns[1:]):
        return [at == 0 or turn.after_divider for at, turn in enumerate(turns)]
    # A blank line after most turns is only spacing.
    spacing = median_low([turn.blank_lines for turn in turns[1:]] or [0])
    return [at == 0 or turn.blank_lines > spacing for at, turn in enumerate(turns)]
