"""From one source's table to its utterances: their text, speaker, dialogue and order."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from dialact.models.errors import InputError
from dialact.readers.assembly.messages import spoken_messages
from dialact.readers.assembly.ordering import listed_order, spoken_order
from dialact.readers.assembly.roles import Roles, with_nested_columns
from dialact.readers.assembly.threads import Replies, names_a_row, unlinked
from dialact.readers.columns import NAMES, matching
from dialact.readers.notes import Notes, quote
from dialact.readers.options import MAX_UTTERANCE_CHARACTERS, ReadOptions
from dialact.readers.table import (
    Column,
    Flags,
    Rows,
    Table,
    cell_text,
    coded,
    filled,
    objects,
    text_column,
)

TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Source:
    """The utterances of one file, sheet or object, which are still to be joined with the others.

    Attributes
    ----------
    name
        A short name for its dialogues.
    roles
        The column of `table` for each role that has one.
    dialogues, speakers
        Each row's index into `dialogue_names` and into `speaker_names`.
    order
        The row numbers in dialogue order.
    """

    name: str
    table: Table
    roles: dict[str, str]
    texts: Column
    dialogues: Rows
    dialogue_names: Column
    speakers: Rows
    speaker_names: Column
    order: Rows

    def __len__(self) -> int:
        return len(self.texts)

    def select(self, keep: Flags) -> Self:
        """Return the chosen rows."""
        if keep.all():
            return self
        dialogues, dialogues_left = pd.factorize(self.dialogues[keep])
        speakers, speakers_left = pd.factorize(self.speakers[keep])
        return replace(
            self,
            table=self.table.select(keep),
            texts=self.texts[keep],
            dialogues=dialogues,
            dialogue_names=self.dialogue_names[dialogues_left],
            speakers=speakers,
            speaker_names=self.speaker_names[speakers_left],
            order=(np.cumsum(keep) - 1)[self.order[keep[self.order]]],
        )


def make_source(name: str, table: Table, options: ReadOptions, notes: Notes) -> Source | None:
    """Return a table's utterances, or None if none of its rows is speech."""
    if len(table):
        table = spoken_messages(with_nested_columns(table, options), options, notes)
    if len(table) and _ends_in_total(table, options):
        notes.left_out("row(s) of totals")
        table = table.select(np.arange(len(table)) < len(table) - 1)
    if not len(table):
        return None
    roles = Roles(table, options, notes)
    texts = _texts(table, roles.find_text(), options, notes)
    dialogues, dialogue_names, replies = _dialogues(name, table, roles, options, notes)
    if speaker := roles.find_speaker(dialogues):
        speakers, speaker_names = coded(table.columns[speaker])
    else:
        speakers, speaker_names = np.zeros(len(table), int), objects([""])
        if options.speaker_column is None and table.has_header:
            notes.say("Found no speakers; name their column with --speaker-column", table.source)
    roles.find_label()
    order, used = _order(table, roles, dialogues, speakers, replies, options, notes)
    columns = roles.columns | ({"order": used[0]} if used else {})
    return Source(
        name, table, columns, texts, dialogues, dialogue_names, speakers, speaker_names, order
    )


def _order(
    table: Table,
    roles: Roles,
    dialogues: Rows,
    speakers: Rows,
    replies: Replies | None,
    options: ReadOptions,
    notes: Notes,
) -> tuple[Rows, list[str]]:
    """Return the rows in dialogue order, and the columns that gave it."""
    if options.order_column is not None:
        chosen = [roles.columns["order"]] if "order" in roles.columns else []
        return spoken_order(table, dialogues, speakers, chosen, True, True, notes)
    if table.in_order:
        return listed_order(table, dialogues, notes), []
    names = roles.free(NAMES["order"])
    order, used = spoken_order(table, dialogues, speakers, names, False, replies is None, notes)
    return order if replies is None else replies.after_parents(order), used


def _ends_in_total(table: Table, options: ReadOptions) -> bool:
    """Whether the last row is a spreadsheet's sum, which has a caption but no text."""
    last = {name: cell_text(values[-1]) for name, values in table.columns.items()}
    texts = matching(last, [chosen] if (chosen := options.column("text")) else NAMES["text"])
    return not any(map(last.get, texts)) and any(map(TOTAL.fullmatch, last.values()))


def _texts(table: Table, column: str, options: ReadOptions, notes: Notes) -> Column:
    texts = text_column(table.columns[column])
    lengths = np.fromiter(map(len, texts), int, len(texts))
    if lengths.max() > MAX_UTTERANCE_CHARACTERS:
        raise InputError(
            f"{table.where(int(lengths.argmax()))} has {lengths.max():,} characters of text; the "
            f"most in one utterance is {MAX_UTTERANCE_CHARACTERS:,}. Split it into several."
        )
    if lengths.all():
        return texts
    # Records of two kinds in one file put their text under different names.
    rivals = matching(table.columns.keys() - {column}, NAMES["text"])
    for rival in rivals if options.text_column is None else ():
        elsewhere = filled(table.columns[rival])
        if elsewhere.any() and not lengths[elsewhere].any() and lengths.any():
            raise InputError(
                f"{table.where(int(elsewhere.argmax()))} has its text under {quote(rival)}, unlike "
                "the other rows. Use one name throughout, or choose one with --text-column."
            )
    notes.count("Kept # utterance(s) with no text.", int((lengths == 0).sum()))
    return texts


def _dialogues(
    name: str, table: Table, roles: Roles, options: ReadOptions, notes: Notes
) -> tuple[Rows, Column, Replies | None]:
    """Return each row's dialogue, their names, and the links between rows if there are any."""
    column = roles.find_dialogue()
    reply = roles.columns.get("reply")
    if options.reply_column is None and not table.in_order:
        reply = next(iter(roles.free(NAMES["reply"])), None)
    if column is None and reply is None:
        column = roles.find_repeated_id()
    if column is not None and (known := _dialogue_ids(table, column, notes)):
        return *known, Replies.of(table, reply, known[0]) if reply else None
    replies = Replies.of(table, reply, None) if reply else None
    if reply and options.dialogue_column is None:
        if replies is None and names_a_row(table.columns[reply]):
            raise unlinked(table, reply)
        if replies is not None:
            threads, names = coded(replies.threads())
            # In a chat, only the odd message says what it replies to.
            if options.reply_column or np.mean(np.bincount(threads)[threads] > 1) >= 0.5:
                roles.columns["reply"] = reply
                notes.say(f"Made a dialogue of each thread of replies in {quote(reply)}")
                return threads, names, replies
    if not table.in_order and options.dialogue_column is None:
        threading = f", or thread them with --reply-column {reply}" if replies else ""
        notes.say(
            "Found no dialogue ids, so took all the rows for one dialogue; name their column with "
            f"--dialogue-column{threading}",
            table.source,
        )
    return np.zeros(len(table), int), objects([name]), replies


def _dialogue_ids(table: Table, column: str, notes: Notes) -> tuple[Rows, Column] | None:
    codes, names = coded(table.columns[column])
    written = (names != "")[codes]
    if written.all() or not written.any():
        return (codes, names) if written[0] else None
    # Tables typed by hand name a dialogue on its first row only.
    if not written[0] or len(names) - 1 < written.sum():
        raise InputError(
            f"{table.where(int(written.argmin()))} has nothing under {quote(column)}, so it "
            "belongs to no dialogue. Fill it in or remove the row, or pass --dialogue-column none."
        )
    notes.count("Gave # row(s) with no dialogue id the one above.", int((~written).sum()))
    return np.cumsum(written) - 1, names[names != ""]
