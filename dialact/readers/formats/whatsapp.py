"""WhatsApp's exported chats, from Android and iOS, with the date and clock of any locale.

The times are kept as they are written and never parsed, since the file is in order.
"""

import re
from collections.abc import Iterator

from dialact.models.errors import InputError
from dialact.readers.formats.fields import ATTACHMENT, NOTICE
from dialact.readers.formats.logs import first_opening, messages
from dialact.readers.formats.speakers import DIVIDER
from dialact.readers.notes import Notes
from dialact.readers.table import Row, Table

NAME = "a WhatsApp chat"

DIRECTION_MARKS = "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"
MARKS = f"[{DIRECTION_MARKS}]*"
DATE = (
    rf"(?:\d{{1,4}}{MARKS}[-/.年년] ?\d\d?{MARKS}[-/.月월] ?\d{{1,4}}"
    r"|(?:\d\d?\.?[- ][^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d\d?,)[- ]\d{2,4})"
)
CLOCK = r"\d\d?(?:[:.]|\sh\s)\d\d(?:(?:[:.]|\smin\s)\d\d)?"
WORDS = r"[^\d\[\]:<>–-]{0,20}?"
"""Such as ", ", " klo ", " a. m." or "上午"."""
STAMP = rf"(?:{DATE}{WORDS}{CLOCK}{WORDS}|{CLOCK}{WORDS}{DATE})"
OPENING = re.compile(
    rf"(?P<marked>{MARKS})(?:\[{MARKS}(?P<ios>{STAMP})\]:?\s*|(?P<android>{STAMP})\s[-–]\s)"
    r"(?:(?P<name>.{1,100}?)\s?[:：](?:\s|$))?(?P<text>.*)"
)
DAMAGED = re.compile(rf"{MARKS}\[?{DATE}.{{0,80}}?: ")
SEPARATED = re.compile(r"\d[:.]\w{1,2}\b.{0,12}(?:\]| -) ")
"""The end of a time, and what parts it from the speaker."""

# WhatsApp writes these in the phone's language.
OMITTED = re.compile(
    r"<[^<>]{0,30}(?:\b(?:multi)?m[eéí]di[ae]|medya|\bomit|медиа|медіа|メディア|媒体|媒體|미디어|وسائط|מדיה|मीडिया"
    r"|attached:|adjunto:|anhang:|anexado:|jointe ?:|allegato:|bijgevoegd:)[^<>]*>"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|(?:IMG|VID|AUD|PTT|STK|DOC)-\d{8}-WA\d+\.?\w* \([^()]+\)"
    r"|.+\.\w+ \((?:file attached|archivo adjunto|Datei angehängt|fichier joint|arquivo anexado)\)",
    re.IGNORECASE,
)
EDITED = re.compile(
    rf"\s{MARKS}<[^<>]{{0,40}}(?:edit[eóa]|bearbeitet|modifi[éc]|bewerkt|изменен)[^<>]{{0,9}}>$"
)
DELETED = re.compile(
    r"(?:This message was deleted|You deleted this message|Missed (?:voice|video) call"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Diese Nachricht wurde gelöscht"
    r"|Du hast diese Nachricht gelöscht|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Mensagem apagada|Esta mensagem foi apagada|Você apagou esta mensagem"
    r"|Данное сообщение удалено|Вы удалили данное сообщение|Bu mesaj silindi)\.?"
)


def recognises(lines: list[str]) -> bool:
    """Tell whether the lines begin with WhatsApp's date and time."""
    first = first_opening(OPENING, lines)
    if first is None:
        return False
    # Other programs' logs look the same with an ISO date, and may part several dialogues.
    is_iso = re.match(r"\d{4}-", first["ios"] or first["android"])
    return not (is_iso and any(DIVIDER.fullmatch(line.strip()) for line in lines))


def read_log(source: str, lines: list[str], notes: Notes) -> Table:
    """Read a chat, which is one dialogue."""
    table = Table.from_records(source, _rows(lines, notes), NAME)
    stamped = [line for line in lines if OPENING.match(line)]
    if (
        not len(table)
        or 2 * sum(": " in line or "：" in line for line in stamped) < len(stamped) - 10
    ):
        raise InputError(
            f"{source} has dates and times, but few lines such as '3/14/24, 9:00 - Ann: Hello' "
            "that name a speaker. If each line is an utterance, pass --format lines."
        )
    speakers = tuple(f" {name}: " for name in set(table.columns["speaker"]))
    for place, line in enumerate(lines, 1):
        found = DAMAGED.match(line)
        if (
            found
            and (found[0].endswith(speakers) or SEPARATED.search(found[0]))
            and not OPENING.match(line)
        ):
            raise InputError(
                f"{source}, line {place:,} has a date and a speaker, but not in the form of the "
                "other messages. Correct it, or indent it if it continues the message above."
            )
    return table


def _rows(lines: list[str], notes: Notes) -> Iterator[tuple[int, Row]]:
    openings = list(map(OPENING.match, lines))
    # A message's own line may begin with a date and a time, but it writes them in its own way.
    shapes = {_shape(one) for one in openings if one and one["name"]}
    openings = [one if one and (one["name"] or _shape(one) in shapes) else None for one in openings]
    for place, opening, rest in messages(openings, lines, notes):
        name, first = opening["name"], opening["text"]
        # A notice has no speaker, though the group name that it quotes may hold a colon.
        if name is None or name.count('"') % 2 or name.count("“") > name.count("”"):
            notes.left_out(NOTICE)
            continue
        bare = first.strip(DIRECTION_MARKS + " ")
        if opening["ios"] and "\u200e" in first and (opening["marked"] or first[0] == "\u200e"):
            # iOS puts this mark before its own words, which follow any caption.
            notes.left_out(ATTACHMENT if opening["marked"] else NOTICE)
            first = first.partition("\u200e")[0]
            rest = rest if opening["marked"] else []
        elif OMITTED.fullmatch(bare) or DELETED.fullmatch(bare):
            notes.left_out(NOTICE if DELETED.fullmatch(bare) else ATTACHMENT)
            first = ""
        if text := EDITED.sub("", "\n".join([first, *rest]).strip()):
            speaker = re.sub(rf"[{DIRECTION_MARKS}]|^~\s", "", name).replace("\xa0", " ")
            time = re.sub(MARKS, "", opening["ios"] or opening["android"])
            yield place, {"speaker": speaker, "text": text, "time": time}


def _shape(opening: re.Match[str]) -> str:
    """Blur the numbers and words of a date and time, and keep what parts them."""
    return re.sub(r"[^\W\d]+", "x", re.sub(r"\d+", "0", opening["ios"] or opening["android"]))
