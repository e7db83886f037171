"""Whisper's output: the JSON of its several implementations, and the lines that it prints."""

import re
from collections.abc import Mapping
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.columns import LABEL_NAMES, NAMES, matching
from dialact.readers.formats.captions import Cue, cue_table, labelled_speech
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.structure import outline
from dialact.readers.table import Table, cell_text, is_list, is_nested

NAME = "Whisper's output"
OTHER_ENDINGS = (".srt", ".vtt", ".tsv", ".txt", ".csv")
"""Whisper writes the same transcript beside its JSON with each of these."""

# The list of segments, and the key that times one: in Whisper and WhisperX, in whisper.cpp, and in
# Hugging Face's pipeline.
LAYOUTS = {"segments": "end", "transcription": "offsets", "chunks": "timestamp"}
CLOCK = r"(?:\d+:)?\d\d:\d\d[.,]\d+"
PRINTED = re.compile(rf"\[({CLOCK}) --> ({CLOCK})\](.*)")


def recognises(document: Mapping[str, Any], options: ReadOptions) -> bool:
    """Tell whether a document lists timed segments. One with columns of its own is a table."""
    segments = _segments(document)
    return bool(segments) and not (
        matching(segments[0], LABEL_NAMES + NAMES["dialogue"]) or any(map(options.column, NAMES))
    )


def _segments(document: Mapping[str, Any]) -> list[Any]:
    for key, time in LAYOUTS.items():
        segments: Any = document.get(key)
        first = segments[0] if is_list(segments) and len(segments) else None
        if isinstance(first, Mapping) and {"text", time} <= first.keys():
            return list(segments)
    return []


def read_segments(source: str, document: Mapping[str, Any], join: bool, notes: Notes) -> Table:
    """Read the segments, with the speakers that WhisperX adds."""
    cues = []
    for place, segment in enumerate(_segments(document), 1):
        try:
            start, end = _seconds(segment)
            speaker = cell_text(segment.get("speaker"))
            if is_nested(segment.get("speaker")):
                raise TypeError
            cues.append(Cue(place, start, end, segment["text"].strip(), speaker, bool(speaker)))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(
                f"{source}, segment {place:,} is {outline(segment)}, not a text with a plain "
                "speaker and times in seconds. Pass --query segments to read them as rows."
            ) from None
    spoken = [cue for cue in cues if cue.text]
    notes.left_out("cue(s) with no speech", len(cues) - len(spoken))
    return cue_table(source, NAME, spoken, join, notes, "segment")


def _seconds(segment: Mapping[str, Any]) -> tuple[float, float]:
    if "offsets" in segment:
        return segment["offsets"]["from"] / 1000, segment["offsets"]["to"] / 1000
    start, end = (segment["start"], segment["end"]) if "end" in segment else segment["timestamp"]
    return float(start), float(start if end is None else end)


def recognises_lines(lines: list[str]) -> bool:
    """Tell whether the lines are as Whisper prints them, with both times in brackets."""
    return any(map(PRINTED.match, lines[:10]))


def read_lines(source: str, lines: list[str], join: bool, notes: Notes) -> Table:
    """Read the printed segments. Whisper's remarks, such as the language, stand above them."""
    cues: list[Cue] = []
    for place, line in enumerate(lines, 1):
        if found := PRINTED.match(line):
            cues.append(Cue(place, _clock(found[1]), _clock(found[2]), found[3]))
        elif line.strip() and cues:
            raise InputError(f"{source}, line {place:,} has no times, as the lines above it have.")
        elif line.strip():
            notes.left_out("line(s) before the first speaker")
    return cue_table(source, NAME, labelled_speech(cues, notes), join, notes)


def _clock(text: str) -> float:
    fields = reversed(text.replace(",", ".").split(":"))
    return float(sum(float(field) * 60**power for power, field in enumerate(fields)))
