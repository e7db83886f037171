"""From subtitle cues to speech: markup, speakers, and the sentences that run across cues."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dialact.readers.cues import Cue, srt_cues, vtt_cues
from dialact.readers.notes import Notes
from dialact.readers.sentences import ends_sentence, join_pieces, split_sentences
from dialact.readers.speakers import split_labels
from dialact.readers.table import Table

LONGEST_PAUSE = 2.0
"""Seconds of silence after which a sentence is over, with a stop or without."""
LONGEST_SENTENCE = 400
"""Characters after which no more is joined on, for captions that have no punctuation."""

VOICE = re.compile(r"<v(?:\.[^\s>]+)*\s+([^<>]+)>")
TAG = re.compile(
    r"<rt>[^<]*|</?(?:[biucv]|font|lang|ruby|rt|br)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.I
)
CHANGE_OF_SPEAKER = re.compile(r"(?:>>+|[-–—](?![-\d]))\s*")
SOUND = re.compile(r"\[[^\[\]]*\](?!:)|^\([^()]*\)$|\([A-Z ]{5,}\)(?!:)|[♪♫]+")


def read_subtitles(source: str, format: str, text: str, join: bool, notes: Notes) -> Table:
    """Read a ``vtt`` or ``srt`` file: a row for each cue and speaker, or each joined sentence."""
    parsed = vtt_cues(source, text) if format == "vtt" else srt_cues(source, text)
    cues = _speech(list(_without_rolling_lines(parsed, notes) if "<c>" in text else parsed), notes)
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
    return Table.from_records(source, rows)


def _without_rolling_lines(cues: Iterable[Cue], notes: Notes) -> Iterator[Cue]:
    """Automatic captions scroll: each cue shows the last one's line again above its own."""
    last = None
    for cue in cues:
        lines = [line for line in cue.text.split("\n") if line.strip()]
        if lines and lines[0].strip() == last:
            notes.left_out("repeated line(s) of scrolling captions")
            del lines[0]
        if lines:
            last = TAG.sub("", lines[-1]).strip()
            yield replace(cue, text="\n".join(lines))


def _speech(cues: list[Cue], notes: Notes) -> list[Cue]:
    """Take the markup out of cues, and split those in which the speaker changes."""
    lines = [line for cue in cues for line in _clean_lines(cue, notes)]
    if not any(line.speaker for line in lines):
        labels = split_labels([line.text for line in lines])
        names = [label.speaker for label in labels if label.speaker]
        # A lone "Remember: ..." in captions that name nobody is not a speaker.
        if names and (labels[0].speaker or len(set(names)) < len(names) or names[0].isupper()):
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
        for line in html.unescape(bare).split("\n"):
            line = line.strip()
            if not voice and (change := CHANGE_OF_SPEAKER.match(line)):
                line, opens_turn = line[change.end() :], True
            line, num_sounds = SOUND.subn("", line)
            notes.left_out("sound description(s)", num_sounds)
            if words := line.split():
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
