"""ConvoKit corpora, read from their JSON alone: the pickles beside it are never opened."""

import re
from collections.abc import Iterator

from dialact.models.errors import InputError
from dialact.readers.files import File
from dialact.readers.formats.documents import json_values
from dialact.readers.table import Row, Table

PICKLED = "<##bin{"
"""How a value begins that stands for an object in a pickle."""
SIGNATURE = re.compile(r'"(?:conversation_id|root)": ?')


def recognises(file: File, text: str) -> bool:
    """Tell whether a file has the name and the keys of ConvoKit's utterances."""
    top = text[:100_000]
    return (
        file.path.name in ("utterances.jsonl", "utterances.json")
        and SIGNATURE.search(top) is not None
        and ('"meta":' in top or file.path.with_name("index.json").is_file())
    )


def read_convokit(source: str, text: str) -> Table:
    """Read the utterances, with their plain metadata as further columns."""
    return Table.from_records(source, _rows(source, text), "a ConvoKit corpus", in_order=False)


def _rows(source: str, text: str) -> Iterator[tuple[int, Row]]:
    for line, value in json_values(source, text):
        for utterance in value if isinstance(value, list) else [value]:
            if not isinstance(utterance, dict) or "text" not in utterance:
                raise InputError(
                    f"{source}, line {line:,} is not a ConvoKit utterance with a text."
                )
            # Older corpora say "root" and "user".
            row = {
                "dialogue": utterance.get("conversation_id", utterance.get("root")),
                "speaker": utterance.get("speaker", utterance.get("user")),
                "text": utterance["text"],
                "id": utterance.get("id"),
                "reply_to": utterance.get("reply-to", utterance.get("reply_to")),
                "timestamp": utterance.get("timestamp"),
            }
            meta = utterance.get("meta")
            for name, entry in meta.items() if isinstance(meta, dict) else ():
                if isinstance(entry, str | int | float) and not str(entry).startswith(PICKLED):
                    row[f"meta_{name}" if name in row else name] = entry
            yield line, row
