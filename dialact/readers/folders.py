"""Finding the files that paths, folders, globs and zip archives stand for."""

import glob
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from dialact.models.errors import InputError
from dialact.readers.files import File, check_bytes, format_of, unopened
from dialact.readers.notes import Notes
from dialact.readers.options import FORMATS, MAX_FILES, ReadOptions

NOT_SPEECH = re.compile(
    r"(\d*read[-_ ]?me|licen[cs]e|copying|changelog|requirements|(swda-)?metadata)(\.\w+)*", re.I
)
RESULT_HEADER = re.compile(rb"(\xef\xbb\xbf)?\"?dialogue\W+speaker\W+text\W+cluster\W+confidence\b")
"""How the files that ``fit`` and ``predict`` write begin."""

# Exports hold account details and attachments beside their messages. For each, this has the end of
# the path of a file of messages, and the paths of such others from the same folder.
EXPORT_FOLDERS = [
    (re.compile(rf"(?s)(.*/)(?:{messages})"), re.compile(others))
    for messages, others in (
        (r"utterances\.jsonl?", r"(index|corpus|speakers|users|conversations|info\..*)\.jsonl?"),
        (
            r"[^/]+/\d{4}-\d\d-\d\d\.json",
            r"(channels|groups|dms|mpims|(org_)?users|integration_logs|canvases|content_flags"
            r"|file_conversations|huddle_transcripts|lists)\.json|.*/canvas_in_the_conversation\.json",
        ),
        (
            r"conversations(-\d+)?\.json",
            r"(users?|user_settings|projects|memories|message_feedback|model_comparisons|shopping"
            r"|shared_conversations|group_chats|sora|export_manifest)\.json"
            r"|file[-_][A-Za-z\d]{20,}.*|(projects|textdocs)/[\da-f-]{24,}.*|user-\w{20,}/.*",
        ),
        (r"inbox/[^/]+/message_\d+\.json", r"[^/]+\.json|[^/]+/[^/]+/files/.*"),
        (r"(?<=Export_\d{4}-\d\d-\d\d/)result\.json", r"(files|chats|lists)/.*"),
    )
]
WHATSAPP_CHAT = re.compile(r"_chat\.txt|.*WhatsApp.*\.txt")


def input_files(*paths: str | os.PathLike[str]) -> list[Path]:
    """Return the files on disk that reading these paths, folders and globs would open."""
    files = find_files(paths, ReadOptions(), Notes())
    return list(dict.fromkeys(file.archive or file.path for file in files))


def find_files(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions, notes: Notes
) -> list[File]:
    """Return each file once.

    A lone file is read whatever it is. Among several, those that cannot be transcripts are passed
    over, since the shell may have made the list from ``*``.
    """
    names = [os.fspath(path) for path in paths]
    if not names:
        raise InputError("Name at least one file, folder or glob to read.")
    found: dict[Path, File] = {}
    try:
        named = [match for name in names for match in _expand(name)]
        if len(named) == 1 and not named[0].is_dir() and not _is_zip(named[0]):
            return [File(named[0])]
        for file in _walk(named, options, notes, set(), named=True):
            found.setdefault((file.archive or file.path).resolve() / file.member, file)
            if len(found) > MAX_FILES:
                raise InputError(
                    f"There are over {MAX_FILES:,} files, the most that dialact reads."
                )
    except OSError as error:
        raise unopened(error.filename, error) from error
    if not found:
        endings = " ".join(ending for endings in FORMATS.values() for ending in endings)
        raise InputError(
            f"Found no transcripts in {', '.join(names[:3])}, apart from any of dialact's "
            f"results. It reads files that end in {endings}, or others with --format."
        )
    return _without_export_extras(list(found.values()), notes)


def _expand(name: str) -> list[Path]:
    pattern = Path(name).expanduser()
    if name and pattern.exists():
        return [pattern]
    # Path.glob takes no absolute pattern.
    matches = glob.glob(str(pattern), recursive=True) if name else []  # noqa: PTH207
    if not matches:
        raise InputError(f"No file or folder matches {name[:200]!r}.")
    return sorted(map(Path, matches), key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """Sort call2 before call10."""
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _walk(
    paths: list[Path], options: ReadOptions, notes: Notes, visited: set[Path], named: bool
) -> Iterator[File]:
    for path in paths:
        if _is_litter(path.name) and not (named and path.name.startswith(".")):
            continue
        if is_result(path):
            notes.say("Passed over dialact's own results", str(path))
        elif path.is_dir():
            if path.resolve() not in visited:  # Links can make a loop.
                visited.add(path.resolve())
                inside = sorted(path.iterdir(), key=_natural_order)
                yield from _walk(inside, options, notes, visited, named=False)
        elif not (named or path.is_file()):
            notes.say("Passed over files that are not transcripts", str(path))
        else:
            for file in _members(path) if _is_zip(path) else [File(path)]:
                damaged_zip = _is_zip(file.path) and not file.archive
                has_format = options.format or format_of(file.path) or damaged_zip
                if has_format and not NOT_SPEECH.fullmatch(file.path.name):
                    yield file
                else:
                    notes.say("Passed over files that are not transcripts", str(file))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _members(archive: Path) -> list[File]:
    """List an archive. A damaged one stands for itself, and is told among the unreadable files."""
    try:
        with zipfile.ZipFile(archive) as opened:
            sizes = {one.filename: one.file_size for one in opened.infolist() if not one.is_dir()}
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        return [File(archive)]
    files = [
        File(archive / name.lstrip("/"), archive, name)
        for name in sizes
        if not any(map(_is_litter, Path(name).parts))
    ]
    # WhatsApp zips one chat with the documents that were sent in it.
    chats = [file for file in files if WHATSAPP_CHAT.fullmatch(file.member)]
    if len(chats) == 1 and "/" not in chats[0].member:
        files = chats
    check_bytes(archive, sum(sizes[file.member] for file in files if format_of(file.path)))
    return sorted(files, key=lambda file: _natural_order(file.path))


def _without_export_extras(files: list[File], notes: Notes) -> list[File]:
    paths = [file.path.absolute().as_posix() for file in files]
    extras = set()
    for messages, others in EXPORT_FOLDERS:
        folders = {found[1] for path in paths if (found := messages.fullmatch(path))}
        for path in paths if folders else ():
            cuts = (slash.end() for slash in re.finditer("/", path))
            if any(path[:cut] in folders and others.fullmatch(path[cut:]) for cut in cuts):
                extras.add(path)
    for file, path in zip(files, paths, strict=True):
        if path in extras:
            notes.say("Passed over an export's lists and attachments", str(file))
    return [file for file, path in zip(files, paths, strict=True) if path not in extras]


def is_result(path: Path) -> bool:
    """Whether dialact wrote this. A fit or comparison may share its folder with transcripts."""
    if path.is_dir():  # Of reproduced experiments.
        return (path / "settings.json").is_file() and (path / "finished").is_dir()
    if path.stem == "comparison":
        return all(path.with_suffix(suffix).is_file() for suffix in (".csv", ".json"))
    if path.name == "summary.json" or path.suffix in (".npz", ".nc", ".html"):
        return is_result(path.with_name("assignments.csv"))
    if path.suffix not in (".csv", ".tsv") or not os.access(path, os.R_OK) or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(RESULT_HEADER.match(file.read(64)))


def short_names(files: list[File]) -> list[str]:
    """Name each file by as little of its path as tells it from the others."""
    paths = [Path(os.path.abspath(file.path)) for file in files]  # noqa: PTH100 (keeps links' names)
    root = os.path.commonpath([path.parent for path in paths])
    names = [path.relative_to(root).as_posix() for path in paths]
    stems = [re.sub(r"(?<=[^/])\.\w+(\.gz)?$", "", name, flags=re.I) for name in names]
    return stems if len(set(stems)) == len(stems) else names
