"""From timed cues to speech: markup, speakers, and the sentences that run across cues."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dialact.readers.formats.speakers import cue_labels, without_sounds
from dialact.readers.notes import Notes
from dialact.readers.sentences import ends_sentence, join_pieces, split_sentences
from dialact.readers.table import Table

LONGEST_PAUSE = 2.0
"""Seconds of silence after which a sentence is over, with a stop or without."""
LONGEST_SENTENCE = 400
"""Characters after which no more is joined on, for captions that have no punctuation."""

VOICE = re.compile(r"<v(?:\.[^\s>]+)*\s+([^<>]+)>")
TAG = re.compile(
    r"<rt>[^<]*|</?(?:[biuv]|c|font|lang|ruby|rt|br)(?:\.[^<>\s]*| [^<>=]*=[^<>]*| ?/)?>"
    r"|<lang [\w-]+>|<[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
DASH = r"[-–—](?![-\d])\s*"
CHANGE_OF_SPEAKER = re.compile(rf">>+\s*|{DASH}")
# ">>" marks a change anywhere. A dash does so after a sentence, in a line that began with one.
ARROWS_IN_LINE = re.compile(r"(?<=\s)(?=>>)")
DASH_IN_LINE = re.compile(rf"(?<=[.?!…]\s)(?={DASH})")


@dataclass(frozen=True)
class Cue:
    """Text on the screen from one second to another, and the line of the file that times it."""

    place: int
    start: float
    end: float
    text: str
    speaker: str = ""
    opens_turn: bool = False


def cue_table(
    source: str, format: str, cues: list[Cue], join: bool, notes: Notes, unit: str = "line"
) -> Table:
    """Make a row of each cue, or of each sentence if they are to be joined."""
    if join:
        cues = _sentences(cues, notes)
    else:
        notes.count(
            "Kept apart # subtitle cue(s) that continue a sentence; --join-fragments joins them.",
            sum(map(_continues, cues, cues[1:])),
        )
    rows = (
        (cue.place, {"speaker": cue.speaker, "text": cue.text, "start": cue.start, "end": cue.end})
        for cue in cues
    )
    return Table.from_records(source, rows, format, unit)


def without_scrolling(cues: list[Cue], notes: Notes) -> list[Cue]:
    """Say each line once, where most cues show the end of the one before above their own words."""
    lines = [[line for line in cue.text.split("\n") if line.strip()] for cue in cues]
    bare = [[TAG.sub("", line).strip() for line in cue] for cue in lines]
    repeats = [0, *map(_overlap, bare, bare[1:])]
    # A word that is merely said twice fills its cue, and has no tags that time its words.
    scrolls = any(
        repeat and (repeat < len(own) or "<u>" in cue.text or "<c>" in cue.text)
        for cue, own, repeat in zip(cues, lines, repeats, strict=False)
    )
    if not scrolls or 2 * sum(map(bool, repeats)) < len(cues) - 1:
        return cues
    notes.left_out("repeated line(s) of scrolling captions", sum(repeats))
    return [
        replace(cue, text="\n".join(own[repeat:]))
        for cue, own, repeat in zip(cues, lines, repeats, strict=True)
        if own[repeat:]
    ]


def _overlap(before: list[str], lines: list[str]) -> int:
    """Return how many lines at the top of a cue are those at the bottom of the one before."""
    sizes = range(min(len(before), len(lines), 4), 0, -1)
    return next((size for size in sizes if before[-size:] == lines[:size]), 0)


def labelled_speech(cues: list[Cue], notes: Notes) -> list[Cue]:
    """Take the markup out of cues, and split those in which the speaker changes."""
    lines = [line for cue in cues for line in _clean_lines(cue, notes)]
    if not any(line.speaker for line in lines):
        opens_cue = [at == 0 or line.place != lines[at - 1].place for at, line in enumerate(lines)]
        labels = cue_labels([line.text for line in lines], opens_cue)
        lines = [
            replace(line, text=label.text, speaker=label.speaker, opens_turn=True)
            if label.speaker
            else line
            for line, label in zip(lines, labels, strict=True)
        ]
    speech: list[Cue] = []
    for line in lines:
        if line.opens_turn or not speech:
            speech.append(line)
        elif line.place == speech[-1].place:
            speech[-1] = replace(speech[-1], text=join_pieces(speech[-1].text, line.text))
        else:
            speech.append(replace(line, speaker=speech[-1].speaker))
    speech = [cue for cue in speech if cue.text]
    notes.left_out("cue(s) with no speech", len(cues) - len({cue.place for cue in speech}))
    return speech


def _clean_lines(cue: Cue, notes: Notes) -> Iterator[Cue]:
    """Yield each line of a cue that has words, marked where a voice tag or dash opens a turn."""
    pieces = VOICE.split(cue.text)
    for voice, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        speaker = html.unescape(voice).strip()
        opens_turn = bool(speaker)
        bare, num_tags = TAG.subn(lambda tag: " " * tag[0].startswith("<br"), piece)
        notes.left_out("subtitle tag(s)", num_tags - piece.count("</v>"))
        for whole in map(str.strip, html.unescape(bare).split("\n")):
            breaks = DASH_IN_LINE if re.match(DASH, whole) else ARROWS_IN_LINE
            for line in [whole] if voice else breaks.split(whole):
                if not voice and (change := CHANGE_OF_SPEAKER.match(line)):
                    line, opens_turn = line[change.end() :], True
                if words := re.sub("[♪♫]", "", without_sounds(line, notes)).split():
                    yield replace(cue, text=" ".join(words), speaker=speaker, opens_turn=opens_turn)
                    opens_turn = False


def _continues(before: Cue, cue: Cue) -> bool:
    """Whether a cue carries on the sentence of the one before."""
    return (
        cue.speaker == before.speaker
        and (bool(cue.speaker) or not cue.opens_turn)
        and cue.start - before.end <= LONGEST_PAUSE
        and len(before.text) < LONGEST_SENTENCE
        and not ends_sentence(before.text)
    )


def _sentences(cues: list[Cue], notes: Notes) -> list[Cue]:
    """Cut the cues where sentences end, and join them where they do not."""
    sentences: list[Cue] = []
    for cue in cues:
        first, *others = (replace(cue, text=text) for text in split_sentences(cue.text))
        if sentences and _continues(before := sentences[-1], first):
            notes.count("Joined # subtitle fragment(s) to the sentence that they continue.")
            sentences[-1] = replace(
                before, end=first.end, text=join_pieces(before.text, first.text)
            )
        else:
            sentences.append(first)
        sentences += others
    return sentences
