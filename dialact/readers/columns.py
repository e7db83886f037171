"""Which column holds what, and which row of a grid is its header."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from dialact.models.errors import InputError
from dialact.readers.notes import abridge, quote
from dialact.readers.options import NO_COLUMN, ReadOptions

# Each list runs from the surest name to the least sure.
TEXT_NAMES = (
    *("text", "utterance_text", "message_text", "utterance", "message", "content", "transcript"),
    *("transcription", "sentence", "body", "utt", "msg", "value"),
)
SURE_SPEAKER_NAMES = (
    *("speaker", "speaker_id", "speaker_name", "speaker_label", "speaker_idx", "role"),
    *("participant", "caller", "author", "sender", "from", "who", "interlocutor", "character"),
    *("sender_name", "author_name"),
    *("speaker_role", "sender_role", "author_role", "speaker_type", "sender_type", "author_type"),
)
PERSON_NAMES = ("participant_id", "author_id", "sender_id", "user", "username", "user_id", "name")
"""These may name whoever speaks, or whose dialogue it is."""
SPEAKER_NAMES = SURE_SPEAKER_NAMES + PERSON_NAMES
FILE_NAMES = ("file_id", "file", "filename")
"""These may name the recording of a dialogue, or that of one utterance."""
DIALOGUE_NAMES = (
    *("dialogue", "dialog", "dialogue_id", "dialog_id", "conversation_id", "conversation"),
    *("conv_id", "convo_id", "conversation_no", "dial_id", "chat_id", "call_id", "thread_id"),
    *("session_id", "meeting_id", "interview_id", "transcript_id", "ticket_id", "episode_id"),
    *("message_tree_id", "conv", "chat", "call", "thread", "session", "meeting", "interview"),
    *("episode", *FILE_NAMES),
)
POSITION_NAMES = (
    *("order", "turn", "turn_id", "turn_index", "turn_idx", "turn_number", "turn_no", "turn_num"),
    *("transcript_index", "utterance_index", "utterance_idx", "utterance_number", "utterance_no"),
    *("message_index", "sequence", "seq", "position"),
)
SERIAL_NAMES = ("utterance_id", "utt_id", "message_id")
"""These may count the utterances, or be arbitrary."""
TIME_NAMES = (
    *("timestamp", "timestamp_ms", "datetime", "created_at", "created_utc", "sent_at", "date"),
    *("time", "start_time", "start", "begin", "onset"),
)
REPLY_NAMES = (
    *("reply_to", "reply_to_id", "in_reply_to", "in_reply_to_id", "reply_to_message_id"),
    *("in_response_to", "in_response_to_tweet_id", "in_reply_to_status_id", "in_reply_to_tweet_id"),
    *("parent_id", "parent_message_id", "parent_comment_id", "parent_post_id", "parent"),
)
LABEL_NAMES = (
    *("act", "dialogue_act", "dialog_act", "speech_act", "act_tag", "act_label", "da", "da_tag"),
    *("label", "gold", "gold_label"),
)
NAMES = {
    "text": TEXT_NAMES,
    "speaker": SPEAKER_NAMES,
    "dialogue": DIALOGUE_NAMES,
    "order": POSITION_NAMES + SERIAL_NAMES + TIME_NAMES,
    "label": LABEL_NAMES,
    "reply": REPLY_NAMES,
}

HEADER_SEARCH_ROWS = 50
"""How far down a header is looked for."""


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """Reduce a name so that ``Dialogue ID``, ``dialogueId`` and ``dialogue_id`` are equal."""
    return re.sub(r"[\s_.-]+", "", simplify_case(name))


def simplify_case(name: str) -> str:
    """Reduce a name so that its case, its width and how its accents are stored do not matter."""
    return unicodedata.normalize("NFKC", name).casefold()


def matching(names: Iterable[str], usual: Iterable[str]) -> list[str]:
    """Return the names that are among the usual ones, the surest first."""
    ranks = _ranks(tuple(usual))
    found = [name for name in names if simplify(name) in ranks]
    return sorted(found, key=lambda name: ranks[simplify(name)])


@cache
def _ranks(names: tuple[str, ...]) -> dict[str, int]:
    return {simplify(name): rank for rank, name in enumerate(names)}


def find_column(
    names: Collection[str], role: str, chosen: str | None = None, source: str = "The table"
) -> str | None:
    """Return the column for a role: the one that the user chose, or one with a usual name.

    Raises
    ------
    InputError
        If the chosen column is missing, or two columns have the same name but for case.
    """
    if chosen == NO_COLUMN:
        return None
    if chosen in names:
        return chosen
    found = matching(names, NAMES[role] if chosen is None else [chosen])
    if chosen is not None and not found:
        raise missing_column(source, names, f"column {chosen!r}", role)
    if len(found) > 1 and simplify(found[0]) == simplify(found[1]):
        raise InputError(
            f"{source} has two {role} columns, {quote(found[0])} and {quote(found[1])}. "
            f"Choose one with --{role}-column."
        )
    return found[0] if found else None


def missing_column(source: str, names: Iterable[str], what: str, role: str) -> InputError:
    """Return the error for a column that is not there, with those that are."""
    listed = abridge([quote(name) for name in names], 12)
    return InputError(
        f"{source} has no {what}; its columns are {listed}. Name one with --{role}-column."
    )


@dataclass(frozen=True)
class HeaderNames:
    """The simplified names that mark a row as the header.

    Attributes
    ----------
    needed
        The header has one of these.
    supporting
        One of these as well makes it certain.
    """

    needed: frozenset[str]
    supporting: frozenset[str]

    @classmethod
    def of(cls, options: ReadOptions, needed: Iterable[str] | None = None) -> "HeaderNames":
        """Expect the given names, or else a text column."""
        chosen = [name for role in NAMES if (name := options.column(role))]
        usual = [name for names in NAMES.values() for name in names]
        if needed is None:
            needed = TEXT_NAMES if (text := options.column("text")) is None else [text]
        needed = frozenset(map(simplify, needed))
        return cls(needed, frozenset(map(simplify, chosen + usual)) | needed)

    def find(self, rows: Sequence[Sequence[str]]) -> tuple[int, int]:
        """Return how surely the rows hold a header, from 0 to 3, and its index.

        A title can be a single word such as "Transcript", so a row with more cells, and then a
        row with more known names, beats an earlier one. With no header, the index is that of the
        first row that is as full as the next, whose cells an error can list.
        """
        filled = [[name for cell in row if (name := simplify(cell[:200]))] for row in rows]
        sureness, index = 0, 0
        for at, names in enumerate(filled):
            if self.needed.intersection(names) and (
                not sureness or len(names) > len(filled[index])
            ):
                score = 1 + (len(names) > 1) + (len(self.supporting.intersection(names)) > 1)
                if score > sureness:
                    sureness, index = score, at
        if not sureness:
            widths = sorted(len(names) for names in filled if names) or [0]
            usual = widths[len(widths) // 2]
            index = next((at for at, names in enumerate(filled) if len(names) >= usual), 0)
        return sureness, index


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, numbered if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate
