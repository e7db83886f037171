"""A file, loose or in a zip archive, and its text, which is read only as far as the limits."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

from dialact.models.errors import InputError
from dialact.readers.options import (
    FORMATS,
    MAX_FILE_BYTES,
    MAX_JSON_FIELDS,
    MAX_JSON_ITEMS,
    MAX_ROWS,
)
from dialact.readers.table import check_size

TEXT_KEY = re.compile(rb'"(?:text|content|utterance|message|value)" ?:')
ENCODING_ADVICE = (
    "Save it as UTF-8, or name its encoding with --encoding: cp1252 for Excel's plain CSV in "
    "Western Europe and America, cp932 in Japan, utf-16 for its Unicode Text."
)


@dataclass(frozen=True)
class File:
    """A file to read.

    Attributes
    ----------
    path
        Its path. That of an archive's member runs through the archive, as through a folder.
    archive, member
        The zip archive that holds it, if one does, and its name there.
    opened
        That archive, while it is open for reading.
    """

    path: Path
    archive: Path | None = None
    member: str = ""
    opened: zipfile.ZipFile | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return str(self.path)

    def in_folder_above(self, name: str) -> Self | None:
        """Return the file of this name beside this one's folder, if there is one."""
        if self.opened is None:
            path = self.path.absolute().parent.parent / name
            return replace(self, path=path) if path.is_file() else None
        member = (Path(self.member).parent.parent / name).as_posix()
        found = replace(self, path=self.path.parent.parent / name, member=member)
        return found if member in self.opened.namelist() else None

    def read_bytes(self, format: str | None = None) -> bytes:
        """Return the contents, decompressed. The format tells what to count towards the limits."""
        pieces, size, tally = [], 0, _Tally(self, format)
        try:
            for piece in self._pieces():
                pieces.append(piece)
                size += len(piece)
                check_bytes(self, size)
                if size > MAX_ROWS:  # A smaller file can pass no other limit.
                    tally.count(pieces)
        except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self} is cut short, damaged or not compressed: {error}.") from error
        except (RuntimeError, NotImplementedError) as error:  # A password, or a rare compression.
            raise InputError(f"{self} cannot be unzipped: {error}. Unzip it first.") from error
        except OSError as error:
            raise unopened(self, error) from error
        return b"".join(pieces)

    def _pieces(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            stream: IO[bytes] | gzip.GzipFile
            if self.opened is None:
                check_bytes(self, self.path.stat().st_size)
                stream = stack.enter_context(self.path.open("rb"))
            else:
                stream = stack.enter_context(self.opened.open(self.member))
            if self.path.suffix.lower() == ".gz":
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            while piece := stream.read(2**26):
                yield piece

    def read_text(self, encoding: str, format: str | None = None) -> str:
        r"""Return the text, without a byte-order mark and with ``\n`` for every line end."""
        try:
            text = self.read_bytes(format).decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self}, line {line:,} is not {encoding} text. {ENCODING_ADVICE}"
            ) from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise InputError(
                f"{self}, line {line:,} has a zero byte, so is not {encoding} text. "
                + ENCODING_ADVICE
            )
        text = text.removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class _Tally:
    """Counts what a file would take in memory once parsed, so that it can be refused before."""

    def __init__(self, file: File, format: str | None) -> None:
        self._file, self._format = file, format
        self._num_pieces = self._rows = self._containers = self._commas = self._colons = (
            self._cells
        ) = 0

    def count(self, pieces: list[bytes]) -> None:
        """Add the pieces that have not been counted, and refuse a file that is past a limit."""
        for piece in pieces[self._num_pieces :]:
            if self._format == "json":
                key = TEXT_KEY.search(pieces[0])
                self._rows += piece.count(key[0] if key else b"\n{")
                self._containers += piece.count(b"{") + piece.count(b"[")
                self._commas += piece.count(b",")
                self._colons += piece.count(b":")
            elif self._format is not None:
                self._rows += piece.count(b"\n") or piece.count(b"\r")
            if self._format == "csv" and len(pieces) > 1:  # One piece has too few bytes to matter.
                self._cells += max(map(piece.count, b",;\t|"))
        self._num_pieces = len(pieces)
        width = self._cells // max(self._rows, 1)
        check_size(str(self._file), self._rows - (self._format == "csv"), width)
        # Each field has a comma and a colon, and each item of an array has only the comma.
        items = max(self._containers, self._commas - self._colons)
        if items > MAX_JSON_ITEMS or self._commas > MAX_JSON_FIELDS:
            raise InputError(
                f"{self._file} has over {MAX_JSON_ITEMS:,} objects, arrays or items, or over "
                f"{MAX_JSON_FIELDS:,} fields, the most that dialact reads from one JSON file. "
                "Split it, or drop the fields that you do not need."
            )


def format_of(path: Path) -> str | None:
    """Return the format that a file's name shows."""
    name = path.name.lower().removesuffix(".gz")
    return next((format for format, endings in FORMATS.items() if name.endswith(endings)), None)


def check_bytes(source: object, size: int) -> None:
    """Refuse a file whose contents are past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{source} holds more than {MAX_FILE_BYTES // 2**20:,} MB, the most that dialact reads "
            "from one file. Split it, or drop the columns that you do not need."
        )


def unopened(source: object, error: OSError) -> InputError:
    """Return the error for a file that the system would not open."""
    return InputError(f"Cannot read {source}: {error.strerror or error}.")


def unreadable(source: object, kind: str, error: Exception) -> InputError:
    """Return the error for a file that its parser refused."""
    return InputError(f"{source} cannot be read as {kind}: {' '.join(str(error).split())}")
