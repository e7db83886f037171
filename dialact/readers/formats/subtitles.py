"""WebVTT and SubRip files, with an error wherever a parser would lose a cue."""

import re
from collections.abc import Iterator
from typing import Any

import srt
import webvtt

from dialact.models.errors import InputError
from dialact.readers.formats.captions import Cue, cue_table, labelled_speech, without_scrolling
from dialact.readers.notes import Notes
from dialact.readers.table import Table

TIMING = re.compile(r"\s*\d+:\d.*->|\s*\S+\s*-->\s*\d+:\d")
VTT_TIMING = re.compile(
    r"\s*(\d+:)?[0-5]?\d:[0-5]?\d\.\d{1,3}\s*-->\s*(\d+:)?[0-5]?\d:[0-5]?\d\.\d{1,3}"
)
SRT_TIMING = re.compile(rf"\s*{srt.RGX_TIMESTAMP} *-[ -] *> *{srt.RGX_TIMESTAMP}")
# Editors leave spaces on the blank line before a block. Anywhere else such a line is in a cue.
SPACES_BEFORE_BLOCK = re.compile(
    r"^[ \t]++$(?=\n(?:[ \t]*\n){0,9}(?:NOTE\b|STYLE$|REGION$|(?:.*\n)?.*-->))", re.MULTILINE
)


def read_subtitles(source: str, format: str, text: str, join: bool, notes: Notes) -> Table:
    """Read a ``vtt`` or ``srt`` file: a row for each cue and speaker, or each joined sentence."""
    name, parse = ("WebVTT", _vtt_cues) if format == "vtt" else ("SubRip", _srt_cues)
    cues = without_scrolling(list(parse(source, text)), notes)
    return cue_table(source, name, labelled_speech(cues, notes), join, notes)


def _timing_lines(source: str, text: str, valid: re.Pattern[str], example: str) -> list[int]:
    """Return the lines that time a cue. The libraries would skip or swallow a damaged one."""
    places = []
    for place, line in enumerate(text.split("\n"), 1):
        if valid.match(line):
            places.append(place)
        elif TIMING.match(line):
            raise InputError(f"{source}, line {place:,} is not a timing such as {example}.")
    return places


def _vtt_cues(source: str, text: str) -> Iterator[Cue]:
    """Yield the cues of a WebVTT file, markup and all."""
    places = _timing_lines(source, text, VTT_TIMING, "00:01:02.500 --> 00:01:04.000")
    text = SPACES_BEFORE_BLOCK.sub("", text)
    if not text.lstrip().startswith("WEBVTT"):
        raise InputError(f"{source}, line 1 is not WEBVTT, with which a WebVTT file begins.")
    for block in list(re.finditer(r"(?:.+\n?)+", text))[1:]:
        if block[0].strip() and not re.match(
            r"NOTE|STYLE|REGION|(?:.*\n)?.*-->", block[0].lstrip()
        ):
            place = text.count("\n", 0, block.start()) + 1
            raise InputError(
                f"{source}, line {place:,} belongs to no cue. Remove the blank line above it, or "
                "give it a timing."
            )
    captions = webvtt.from_string(re.sub(r"(?m)^[ \t]+\n", "", text).lstrip()).captions
    for place, caption in _paired(source, places, captions):
        start, end = (
            time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time)
        )
        yield Cue(place, start, end, caption.raw_text)


def _srt_cues(source: str, text: str) -> Iterator[Cue]:
    """Yield the cues of a SubRip file, markup and all."""
    places = _timing_lines(source, text, SRT_TIMING, "00:01:02,500 --> 00:01:04,000")
    try:
        subtitles = list(srt.parse(text))
    except srt.SRTParseError as error:
        place = text.count("\n", 0, error.expected_start) + 1
        raise InputError(f"{source}, line {place:,} belongs to no cue. Remove it.") from None
    except OverflowError:
        raise InputError(f"{source} has a time too large to be real.") from None
    for place, one in _paired(source, places, subtitles):
        yield Cue(place, one.start.total_seconds(), one.end.total_seconds(), one.content)


def _paired(source: str, places: list[int], cues: list[Any]) -> Iterator[tuple[int, Any]]:
    if len(places) != len(cues):
        raise InputError(
            f"{source} has {len(places):,} timings but {len(cues):,} cues. Put a blank line "
            "before each cue, and one timing in it."
        )
    return zip(places, cues, strict=True)
