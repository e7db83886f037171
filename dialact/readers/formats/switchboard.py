"""The Switchboard Dialog Act Corpus in its own CSV, whose text carries transcription markup."""

import re
from dataclasses import replace

from dialact.readers.columns import matching
from dialact.readers.notes import Notes
from dialact.readers.sentences import close_gaps
from dialact.readers.table import Table, text_column

SIGNATURE = ("text", "conversation_no", "transcript_index", "act_tag", "caller")
# Parses and file names, which are several times the size of the text.
UNUSED = ("pos", "trees", "ptb_treenumbers", "ptb_basename", "swda_filename")
MARKUP = re.compile(
    r"""
      \*\[\[[^\]]*\]\] | \*.*          # a transcriber's remark
    | <?<[^<>]*>+                   # a noise or comment
    | \{[A-Z]\s | [{}\[\]+\#]       # the brackets of fillers, repairs and overlaps
    | \(\( | \)\)                   # around uncertain words
    | -?/ | (?<!\S)--?(?!\S)        # the end of a unit, or a break in one
    """,
    re.VERBOSE,
)


def is_switchboard(table: Table) -> bool:
    """Whether a table has the columns of Switchboard's CSV."""
    return len(matching(table.columns, SIGNATURE)) == len(SIGNATURE)


def clean_switchboard(table: Table, notes: Notes) -> Table:
    """Remove the markup, and keep every word: fillers and repairs were spoken."""
    notes.say("Removed Switchboard's transcription markup and parses")
    unused, (name, *_) = matching(table.columns, UNUSED), matching(table.columns, SIGNATURE)
    columns = {name: values for name, values in table.columns.items() if name not in unused}
    columns[name] = text_column(
        [close_gaps(MARKUP.sub(" ", text)) for text in text_column(columns[name])]
    )
    return replace(table, columns=columns, format="Switchboard's CSV")
