"""Whether ``system`` is a chat model's prompt or, as in most corpora, the party that answers."""

from collections.abc import Sequence

import numpy as np

from dialact.readers.assembly.messages import ASSISTANTS, has_role, role_column
from dialact.readers.assembly.sources import Source
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.table import Flags, Rows

SYSTEM = ("system", "developer")


def without_prompts(sources: Sequence[Source], options: ReadOptions, notes: Notes) -> list[Source]:
    """Leave out the system's messages that instruct an assistant.

    A message *answers* if it follows a user's, and no assistant's follows it. The system is a
    speaker in a dialogue where it answers as often as an assistant does. If it answers in any
    dialogue that has no assistant, it is a speaker in all such dialogues.
    """
    if options.system_messages == "speech":
        return list(sources)
    logs = [_Log.of(source) for source in sources]
    answers_somewhere = any(np.any(log.answers & (log.num_replies == 0)) for log in logs if log)
    kept = []
    for source, log in zip(sources, logs, strict=True):
        if log is None:
            kept.append(source)
            continue
        # In a flat table with no assistant at all, nothing shows a chat model's log.
        alone_speaks = answers_somewhere or not (source.table.in_order or log.num_replies.any())
        speaks = np.where(log.num_replies > 0, log.num_answers >= log.num_replies, alone_speaks)
        prompts = log.system & ((options.system_messages == "prompts") | ~(speaks | log.answers))
        notes.left_out("system prompt(s)", int(prompts.sum()))
        notes.count(
            "Kept # message(s) of the system, as a speaker; --system-messages prompts leaves them "
            "out.",
            int(np.sum(log.system & ~prompts)),
        )
        speech = np.empty(len(prompts), bool)
        speech[source.order] = ~prompts
        kept.append(source.select(speech))
    return kept


class _Log:
    """Who wrote each of a source's messages, and how its dialogue goes; all in dialogue order."""

    def __init__(self, system: Flags, assistant: Flags, dialogues: Rows) -> None:
        self.system = system
        others = np.flatnonzero(~system)
        # The nearest other message on each side. A padding row stands for there being none.
        place = np.searchsorted(others, np.arange(len(system)))
        before, after = np.append(others, -1)[place - 1], np.append(others, -1)[place]
        padded, by_assistant = np.append(dialogues, -1), np.append(assistant, False)
        follows_user = (padded[before] == dialogues) & ~by_assistant[before]
        self.answers = system & follows_user & ~((padded[after] == dialogues) & by_assistant[after])
        self.num_answers = np.bincount(dialogues, self.answers)[dialogues]
        self.num_replies = np.bincount(dialogues, assistant)[dialogues]

    @classmethod
    def of(cls, source: Source) -> "_Log | None":
        """Return a source's log, or None if it has no system role."""
        column = role_column(source.table)
        if column is None:
            return None
        roles = source.table.columns[column][source.order]
        system = has_role(roles, SYSTEM)
        if not system.any():
            return None
        return cls(system, has_role(roles, ASSISTANTS), source.dialogues[source.order])
