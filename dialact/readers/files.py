"""Finding the files that paths, folders and globs stand for, and reading their bytes."""

import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from dialact.models.errors import InputError
from dialact.readers.notes import Notes
from dialact.readers.options import FORMATS, MAX_FILE_BYTES, MAX_FILES, ReadOptions

NOT_SPEECH = re.compile(
    r"(\d*read[-_ ]?me|licen[cs]e|copying|changelog|requirements|(swda-)?metadata)(\.\w+)*", re.I
)
RESULT_HEADER = re.compile(rb"(\xef\xbb\xbf)?\"?dialogue\W+speaker\W+text\W+cluster\W+confidence\b")
"""How the files that ``fit`` and ``predict`` write begin."""


def format_of(path: Path) -> str | None:
    """Return the format that a file's name shows."""
    name = path.name.lower().removesuffix(".gz")
    return next((format for format, endings in FORMATS.items() if name.endswith(endings)), None)


def is_convokit(folder: Path) -> bool:
    """Whether a folder is a ConvoKit corpus."""
    return (folder / "index.json").is_file() and any(folder.glob("utterances.json*"))


def find_files(paths: Iterable[str | Path], options: ReadOptions, notes: Notes) -> list[Path]:
    """Return each file, or ConvoKit folder, once.

    A lone file is read whatever it is. Among several, those that cannot be transcripts are passed
    over, since the shell may have made the list from ``*``.
    """
    paths = list(paths)
    if not paths:
        raise InputError("Name at least one file, folder or glob to read.")
    named = [match for path in paths for match in _expand(path)]
    if len(named) == 1 and not named[0].is_dir():
        return named
    found: dict[Path, Path] = {}
    for path in _walk(named, options, notes, set(), named=True):
        found.setdefault(path.resolve(), path)
        if len(found) > MAX_FILES:
            raise InputError(f"There are over {MAX_FILES:,} files, the most that dialact reads.")
    if not found:
        endings = " ".join(ending for endings in FORMATS.values() for ending in endings)
        raise InputError(
            f"Found no transcripts in {', '.join(map(str, paths[:3]))}, apart from any of "
            f"dialact's results. It reads files that end in {endings}, or others with --format."
        )
    return list(found.values())


def _expand(path: str | Path) -> list[Path]:
    pattern = Path(path).expanduser()
    if str(path) and pattern.exists():
        return [pattern]
    # Path.glob takes no absolute pattern.
    matches = glob.glob(str(pattern), recursive=True) if str(path) else []  # noqa: PTH207
    if not matches:
        raise InputError(f"No file or folder matches {str(path)[:200]!r}.")
    return sorted(map(Path, matches), key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """Sort call2 before call10."""
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _walk(
    paths: list[Path], options: ReadOptions, notes: Notes, visited: set[Path], named: bool
) -> Iterator[Path]:
    for path in paths:
        if path.name.startswith(("~$", "__MACOSX")) or (path.name[:1] == "." and not named):
            continue
        if _is_result(path):
            notes.say("Passed over dialact's own results", str(path))
        elif path.is_dir():
            if is_convokit(path):
                yield path
            elif path.resolve() not in visited:  # Links can make a loop.
                visited.add(path.resolve())
                inside = sorted(path.iterdir(), key=_natural_order)
                yield from _walk(inside, options, notes, visited, named=False)
        elif NOT_SPEECH.fullmatch(path.name) or not _has_format(path, options, named):
            notes.say("Passed over files that are not transcripts", str(path))
        else:
            in_corpus = named and format_of(path) == "json" and is_convokit(path.parent)
            yield path.parent if in_corpus else path


def _has_format(path: Path, options: ReadOptions, named: bool) -> bool:
    return (named or path.is_file()) and bool(options.format or format_of(path))


def _is_result(path: Path) -> bool:
    """Whether dialact wrote this. A fit or comparison may share its folder with transcripts."""
    if path.is_dir():  # Of reproduced experiments.
        return (path / "settings.json").is_file() and (path / "finished").is_dir()
    if path.stem == "comparison":
        return all(path.with_suffix(suffix).is_file() for suffix in (".csv", ".json"))
    if path.name == "summary.json" or path.suffix in (".npz", ".nc", ".html"):
        return _is_result(path.with_name("assignments.csv"))
    if path.suffix != ".csv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(RESULT_HEADER.match(file.read(64)))


def short_names(paths: list[Path]) -> list[str]:
    """Name each file by as little of its path as tells it from the others."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (links keep their names)
    root = os.path.commonpath([path.parent for path in paths])
    names = [path.relative_to(root).as_posix() for path in paths]
    stems = [re.sub(r"(?<=[^/])\.\w+(\.gz)?$", "", name, flags=re.I) for name in names]
    return stems if len(set(stems)) == len(stems) else names


def check_bytes(path: Path, size: int) -> None:
    """Refuse a file whose contents are past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} holds more than {MAX_FILE_BYTES // 2**20:,} MB, the most that dialact reads "
            "from one file. Split it, or drop the columns that you do not need."
        )


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, decompressed if its name ends in ``.gz``."""
    size = path.stat().st_size
    check_bytes(path, size)
    pieces, total = [], 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while piece := file.read(2**24):
                pieces.append(piece)
                total += len(piece)
                check_bytes(path, total)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut short, damaged or not gzipped: {error}.") from error
    return b"".join(pieces)


def read_text(path: Path, encoding: str) -> str:
    r"""Return a file's text, without a byte-order mark and with ``\n`` for every line end."""
    advice = (
        "Save it as UTF-8, or name its encoding with --encoding: cp1252 for Excel's plain CSV in "
        "Western Europe and America, cp932 in Japan, utf-16 for its Unicode Text."
    )
    try:
        text = read_bytes(path).decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line:,} is not {encoding} text. {advice}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path}, line {line:,} has a zero byte, so is not {encoding} text. {advice}"
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def unopened(path: object, error: OSError) -> InputError:
    """Return the error for a file that the system would not open."""
    return InputError(f"Cannot read {path}: {error.strerror or error}.")
