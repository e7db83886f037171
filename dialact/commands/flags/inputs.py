"""The flags that say how to read the input, which every command shares."""

import argparse
from dataclasses import fields
from typing import Any

from dialact.readers.options import CHOICES, ReadOptions

COLUMN_HELP = {
    "text": "what was said",
    "speaker": "who said it",
    "dialogue": "the id of the dialogue",
    "order": "the position or time to sort each dialogue by",
    "label": "known acts, used for scoring only",
    "reply": "the id of the row that this one answers, to make each thread a dialogue",
}


def add_input_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add the positional ``inputs``, and a flag for each field of `ReadOptions`."""
    parser.add_argument(
        "inputs",
        nargs="+" if required else "*",
        metavar="INPUT",
        help="transcripts: files, folders, globs or zip archives",
    )
    group = parser.add_argument_group(
        "input", "Usual column names are recognised. The name 'none' switches a column off."
    )
    for role, help in COLUMN_HELP.items():
        group.add_argument(f"--{role}-column", metavar="NAME", help=help)
    group.add_argument("--format", choices=CHOICES["format"], help="default: from each file's name")
    group.add_argument("--encoding", metavar="NAME", help="of text files (default: utf-8)")
    group.add_argument("--separator", metavar="CHAR", help="of a CSV file's cells, or 'tab'")
    group.add_argument(
        "--quotes", choices=CHOICES["quotes"], help="whether quotes wrap cells or are text"
    )
    group.add_argument("--sheet", metavar="NAME", help="the one sheet of a workbook to read")
    group.add_argument(
        "--query", metavar="JMESPATH", help="pick the rows or dialogues out of any other JSON"
    )
    group.add_argument(
        "--system-messages",
        choices=CHOICES["system_messages"],
        help="whether the role 'system' speaks or is left out (default: it speaks if it answers)",
    )
    group.add_argument(
        "--skip-unreadable", action="store_true", help="go on without files that cannot be read"
    )
    group.add_argument(
        "--keep-duplicates", action="store_true", help="keep a dialogue as often as files have it"
    )
    group.add_argument(
        "--split-sentences", action="store_true", help="make each sentence of a turn an utterance"
    )
    group.add_argument(
        "--join-fragments",
        action="store_true",
        help="rebuild the sentences that subtitles spread over several cues",
    )


def input_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the input flags that were given, as keywords for `dialact.read`."""
    given = {field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}
    return {name: value for name, value in given.items() if value not in (None, False)}
