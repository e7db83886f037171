"""Zoom's meeting chat, as it is saved on a computer or with a cloud recording."""

import re
from collections.abc import Iterator

from dialact.models.errors import InputError
from dialact.readers.formats.logs import first_opening, messages
from dialact.readers.notes import Notes
from dialact.readers.table import Row, Table

NAME = "a Zoom chat"

TIME = r"(?:\d{4}-\d\d-\d\d )?\d\d?:\d\d:\d\d(?: [AP]M)?"
FROM = r"From|Von|De|Van|Da"
# A name may hold a colon, so " :" ends it if the line has that.
OPENING = re.compile(
    rf"(?P<time>{TIME})(?:\s+(?:{FROM})\s+(?P<people>.{{1,200}}?(?= :)|.{{1,200}}?) ?:(?:\s|$)"
    r"|\t(?P<name>[^\t]{1,200}):\t)(?P<text>.*)"
)
ADDRESSED = re.compile(r"(?P<name>.+?)(?P<gap>\s+)(?:[Tt]o|an|a|à|aan|para)\s+(?P<to>.+)")
AUDIENCE = re.compile(
    r"(?P<name>.+)\s(?:[Tt]o|an|a|à|aan|para)\s+(?P<to>Everyone|Alle|Todos|Tout le monde|Iedereen"
    r"|Tutti|All panelists.*|Hosts? and panelists|Waiting room.*"
    r"|.+\((?:Privately|Direct Message)\))",
    re.IGNORECASE,
)
# Each participant's own Zoom writes these, in its language.
REACTION = re.compile(
    r'(?:Reacted to|Heeft gereageerd op|Hat auf|A réagi à|Reaccionó a|Ha reagito a|Reagiu a) ["“„«]'
    r".*\W|Removed an? \S+ reaction from .*",
    re.DOTALL,
)
REPLY = re.compile(
    r"(?:Replying to|Antwoord verzenden naar|Antwort an|Répondre à|Respondiendo a|Respondendo a)"
    r' ["“„«].{0,100}?["”“»]:?[ \t]*\n',
    re.DOTALL,
)


def recognises(lines: list[str]) -> bool:
    """Tell whether the lines begin with a time and then ``From``, or with a name between tabs."""
    first = first_opening(OPENING, lines)
    if first is None or first["name"] or "From" in first[0].partition(first["people"])[0]:
        return first is not None
    return AUDIENCE.fullmatch(first["people"]) is not None  # "De Silva: Hello" is no Zoom chat.


def read_log(source: str, lines: list[str], notes: Notes) -> Table:
    """Read a chat, which is one dialogue."""
    for place, line in enumerate(lines, 1):
        if re.match(rf"{TIME}(?:\t|\s+From )", line) and not OPENING.match(line):
            raise InputError(f"{source}, line {place:,} has a time but names no speaker.")
    return Table.from_records(source, _rows(lines, notes), NAME)


def _rows(lines: list[str], notes: Notes) -> Iterator[tuple[int, Row]]:
    for place, opening, rest in messages(map(OPENING.match, lines), lines, notes):
        text = "\n".join([opening["text"], *(line.removeprefix("\t") for line in rest)]).strip()
        if REACTION.fullmatch(text) and not text.endswith(tuple(".?!")):
            notes.left_out("reaction(s)")
            continue
        if quoted := REPLY.match(text):
            notes.left_out("quotation(s) above a reply")
            text = text[quoted.end() :].strip()
        speaker, recipient = opening["name"], None
        if speaker is None:
            speaker, recipient = _people(opening["people"], has_recipient=not opening["text"])
        row = {"speaker": speaker, "text": text, "time": opening["time"]}
        yield place, row | ({"recipient": recipient} if recipient else {})


def _people(people: str, has_recipient: bool) -> tuple[str, str | None]:
    """Tell the sender from the recipient. The oldest layout names one only in private."""
    found = AUDIENCE.fullmatch(people.strip())
    if not found and (loose := ADDRESSED.fullmatch(people.strip())):
        found = loose if has_recipient or len(loose["gap"]) > 1 else None
    return (found["name"], found["to"]) if found else (people, None)
