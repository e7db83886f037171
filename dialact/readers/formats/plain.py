"""Plain transcripts: ``Speaker: text``, with breaks between dialogues."""

import re
from dataclasses import dataclass
from statistics import median_low

from dialact.models.errors import InputError
from dialact.readers.formats.logs import TIMED_TURN
from dialact.readers.formats.speakers import DIVIDER, TIME, Line, line_labels, without_sounds
from dialact.readers.notes import Notes, quote
from dialact.readers.table import Table

NAME = "a plain transcript"

FRONT_MATTER = re.compile(
    r"title|date|time|duration|location|place|subject|topic|participants|speakers|attendees|"
    r"present|transcri\w+( \w+)?|recorded( \w+)?|exported( \w+)?|source|file|language|notes?",
    re.IGNORECASE,
)
LONGEST_HEADING = 20
"""The most lines above the first speaker that are taken for a heading."""
ONLY_TIME = re.compile(rf"[\[(]?{TIME}[\])]?:?")
BRACKETED_TIME = re.compile(r"[\[(][^\[\]()]{0,25}\d[:.]\d\d[^\[\]()]{0,25}[\])]")
LEADING_TIME = re.compile(rf"{TIME}|\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}")
TABBED = re.compile(r"([^\t:]{1,40})\t+([^\t]*)")


@dataclass
class Turn:
    """A labelled line, the lines that continue it, and what stands between it and the last."""

    place: int
    label: Line
    texts: list[str]
    blank_lines: int
    after_divider: bool


def read_lines(source: str, lines: list[str]) -> Table:
    """Read each line as an utterance by an unknown speaker."""
    rows = ((place, {"text": line.strip()}) for place, line in enumerate(lines, 1) if line.strip())
    return Table.from_records(source, rows, "lines")


def read_plain(source: str, name: str, lines: list[str], notes: Notes) -> Table:
    """Read the lines of a plain transcript, whose dialogues are called after ``name``."""
    texts = [line.strip() for line in lines]
    turns = _turns(source, texts, notes)
    _check_is_transcript(source, texts, turns)
    starts = _dialogue_starts(turns)
    notes.count(
        "Began a new dialogue at # break(s) in plain text: a rule, extra blank lines, or turn "
        "numbers that start again. With --dialogue-column none, a file is one dialogue.",
        sum(starts[1:]),
    )
    several, timed = any(starts[1:]), any(turn.label.time for turn in turns)
    rows, number = [], 0
    for turn, start in zip(turns, starts, strict=True):
        number += start
        text = without_sounds("\n".join(filter(None, turn.texts)), notes)
        row = {"dialogue": f"{name}/{number}"} if several else {}
        row |= {"speaker": turn.label.speaker or "", "text": text.replace("\n", " ")}
        rows.append((turn.place, row | ({"time": turn.label.time} if timed else {})))
    return Table.from_records(source, rows, NAME)


def _labels(texts: list[str]) -> list[Line]:
    """Find the speakers, before a colon or, where nearly every line has one, before a tab."""
    tabbed = [TABBED.fullmatch(text) for text in texts]
    names = [found[1] for found in tabbed if found]
    if len(names) > 0.8 * sum(map(bool, texts)) and not all(map(str.isdigit, names)):
        return [
            Line(found[2].strip(), found[1].strip()) if found else Line(text)
            for found, text in zip(tabbed, texts, strict=True)
        ]
    return line_labels(texts)


def _turns(source: str, texts: list[str], notes: Notes) -> list[Turn]:
    labels = _labels(texts)
    times_lead = any(
        label.time and text.startswith(label.time)
        for text, label in zip(texts, labels, strict=True)
    )
    turns: list[Turn] = []
    last_place, divided = 0, False
    for place, (text, line) in enumerate(zip(texts, labels, strict=True), 1):
        if not text:
            continue
        if DIVIDER.fullmatch(text):
            divided = True
        elif not turns and (line.speaker is None or FRONT_MATTER.fullmatch(line.speaker)):
            if line.speaker is None and TIMED_TURN.search(text) and not ONLY_TIME.fullmatch(text):
                raise _no_speaker(source, place, text)
            notes.left_out("line(s) before the first speaker")
        elif line.speaker is not None:
            # A blank line below a time sets the time off, and parts nothing.
            blank_lines = (
                0 if ONLY_TIME.fullmatch(texts[last_place - 1]) else place - last_place - 1
            )
            turns.append(Turn(place, line, [line.text], blank_lines, divided))
            divided = False
        elif ONLY_TIME.fullmatch(text) and any(turns[-1].texts):
            notes.left_out("line(s) with only a time")
        elif BRACKETED_TIME.match(words := without_sounds(text, notes)) or (
            times_lead and LEADING_TIME.match(words)
        ):
            raise _no_speaker(source, place, text)
        elif words:
            notes.count("Joined # line(s) with no speaker to the turn above.", any(turns[-1].texts))
            turns[-1].texts.append(words)
            divided = False
        last_place = place
    return turns


def _no_speaker(source: str, place: int, text: str) -> InputError:
    return InputError(
        f"{source}, line {place:,} has a time but no speaker: {quote(text)}. Write it as "
        "'[9:00] Ann: Hello', take the time off if it continues the turn above, or pass "
        "--format lines if each line is an utterance."
    )


def _check_is_transcript(source: str, texts: list[str], turns: list[Turn]) -> None:
    """Refuse prose, and a table with no header, in which a few lines happen to have a colon."""
    num_lines = sum(map(bool, texts))
    heading = sum(map(bool, texts[: turns[0].place - 1])) if turns else num_lines
    speakers = [turn.label.speaker for turn in turns]
    sparse = len(set(speakers)) == len(speakers) and heading and num_lines > 4 * len(turns)
    tabbed = sum(text.count("\t") > 1 and ":\t" not in text for text in texts)
    if (
        len(turns) < min(2, num_lines)
        or heading > min(LONGEST_HEADING, max(8, num_lines - heading))
        or sparse
        or (2 * tabbed > num_lines and not turns[0].label.time)
    ):
        first = next((text for text in texts if text), "")
        raise InputError(
            f"{source} is not a transcript with lines such as 'Ann: Hello': it begins "
            f"{quote(first)}, and {len(turns):,} of its {num_lines:,} lines name a speaker. If "
            "each line is an utterance, pass --format lines. If it is a table, give it a header, "
            "and pass --format csv --text-column."
        )


def _dialogue_starts(turns: list[Turn]) -> list[bool]:
    """Whether each turn opens a dialogue."""
    numbers = [turn.label.number for turn in turns if turn.label.number is not None]
    if len(numbers) == len(turns) and len(set(numbers)) > 2:
        return [
            at == 0 or (number <= 1 and numbers[at - 1] > 1) for at, number in enumerate(numbers)
        ]
    if any(turn.after_divider for turn in turns[1:]):
        return [at == 0 or turn.after_divider for at, turn in enumerate(turns)]
    # Blank lines after most turns, or after most exchanges of the same two, are only spacing.
    gaps = [turn.blank_lines for turn in turns[1:]] or [0]
    spacing = median_low(gaps)
    wider = [gap for gap in gaps if gap > spacing]
    speakers = {turn.label.speaker for turn in turns}
    exchanges = (
        len(wider) > 1 and len(turns) < 3 * (len(wider) + 1) and len(speakers) < len(wider) + 2
    )
    if wider and (exchanges or speakers == {"Q", "A"}):
        spacing = median_low(wider)
    return [at == 0 or turn.blank_lines > spacing for at, turn in enumerate(turns)]
