"""Answers that are not yet part of a saved fit, kept in its folder in case the terminal dies."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from dialact.corpus import Corpus
from dialact.files import PathLike, write_json
from dialact.models.errors import InputError


class Pending:
    """The file ``NAME-answers.json``: a label by row, with a checksum of that row's text."""

    def __init__(self, directory: PathLike, corpus: Corpus, name: str = "teach") -> None:
        self.path = Path(directory, f"{name}-answers.json")
        self._texts = corpus.table["text"].to_numpy()

    def read(self) -> dict[int, str]:
        """Return the answers of a sitting that did not end, if there was one."""
        if not self.path.exists():
            return {}
        try:
            entries = json.loads(self.path.read_bytes())
            if all(self._checksum(entry["row"]) == entry["checksum"] for entry in entries):
                return {entry["row"]: str(entry["label"]) for entry in entries}
        except (ValueError, LookupError, TypeError):
            pass
        raise InputError(f"{self.path} does not hold answers for this fit. Move it elsewhere.")

    def write(self, answers: Mapping[int, str]) -> None:
        """Replace the file."""
        entries = [
            {"row": row, "label": label, "checksum": self._checksum(row)}
            for row, label in answers.items()
        ]
        write_json(entries, self.path)

    def remove(self) -> None:
        """Delete the file, once the answers are saved elsewhere."""
        self.path.unlink(missing_ok=True)

    def _checksum(self, row: int) -> int:
        return zlib.crc32(self._texts[row].encode(errors="replace"))
