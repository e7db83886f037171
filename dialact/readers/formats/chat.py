"""CHAT, the format of TalkBank and CHILDES."""

import re

import pylangacq

from dialact.models.errors import InputError
from dialact.readers.notes import Notes
from dialact.readers.sentences import close_gaps
from dialact.readers.table import Table

MAIN_TIER = re.compile(r"\*[^\s:]+:")
# Conversation analysts mark fast speech as >this<, and the parser crashes on such an open "<".
UNCLOSED_GROUP = re.compile(r"(?<![\[+])<(?!(?:[^<>\n]|\n[ \t])*+>)")
# The parser would leave pieces of these in the text: another's word in the middle of a turn, the
# ends of a long event, and the number of an overlap.
INLINE_CODES = re.compile(r"&\*[^\s:]+:\S*|&[{}][ln]=\S*|(?<=[⌈⌉⌊⌋])\d(?!\d)")
# What is left to remove from the parser's "audible" text, in this order.
CODES = [
    (re.compile(r"[•\x15][^•\x15]*[•\x15]"), ""),  # links to the recording
    (re.compile(r"\(\([^()]*\)\)|\([\s\d.:]*\)"), ""),  # comments, pauses and unheard speech
    (re.compile(r"(?<!\S)(?:&[=*{}]\S+|xxx?|yyy?|www)(?!\w)"), ""),  # events and lost words
    (re.compile(r'(?<!\S)\+[/."!]*([.?!])'), r"\1"),  # special ends, such as +... and +/?
    (re.compile(r"(?<!\S)\+\S*"), ""),  # links between utterances
    (re.compile(r"(?<=\w)[+_](?=\w)"), " "),  # compounds
    (re.compile(r"(?<=[^\W\d])[:^]+|[<>↑↓⇗↗→↘⇘∞≈≋≡∙°∆∇⁎⁇▁▔◉☺∬∮§⌈⌉⌊⌋‡„]"), ""),  # prosody
]


def read_chat(source: str, text: str, notes: Notes) -> Table:
    """Read a CHAT transcript: the words that were heard, and the ``%spa`` tier as the label."""
    places = []
    for place, line in enumerate(text.split("\n"), 1):
        if MAIN_TIER.match(line):
            places.append(place)
        elif line[:1] not in "@% \t":  # The parser would add it to the line above.
            raise InputError(
                f"{source}, line {place:,} is not CHAT, whose lines start with @, %, a tab, or a "
                "speaker such as *CHI:."
            )
    text = UNCLOSED_GROUP.sub("", INLINE_CODES.sub("", text))
    # Strict parsing refuses published corpora for their headers.
    chat = pylangacq.CHAT.from_strs([text], mor_tier=None, gra_tier=None, strict=False)
    utterances = [one for one in chat.utterances() if one.participant is not None]
    if len(utterances) != len(places):
        raise InputError(
            f"{source} has {len(places):,} speaker lines, but {len(utterances):,} parse."
        )
    rows = []
    for place, utterance in zip(places, utterances, strict=True):
        words = utterance.audible or ""
        for code, replacement in CODES:
            words = code.sub(replacement, words)
        row = {"speaker": utterance.participant, "text": close_gaps(words)}
        if act := (utterance.tiers or {}).get("%spa"):
            row["act"] = act
        rows.append((place, row))
    notes.say("Took the words of CHAT's speaker lines, without codes, headers or other tiers")
    return Table.from_records(source, rows, "CHAT")
