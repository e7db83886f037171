"""Output files that appear whole or not at all."""

import glob
import json
import math
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from dialact.interrupts import must_unwind

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(path)
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:8]}-{target.name}")
    with must_unwind(), naming_failures(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in target.parent.glob(f".partial-{'?' * 8}-{glob.escape(target.name)}"):
            left_by_a_kill.unlink(missing_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Have an `OSError` name `path`. A full disk's names no file, and others a temporary one."""
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error.strerror or str(error)
        raise type(error)(error.errno, reason, str(path)) from error


def write_text(text: str, path: PathLike) -> None:
    """Write UTF-8 text."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(value: Any, path: PathLike) -> None:
    """Write strict JSON."""
    write_text(json.dumps(to_json(value), indent=2, ensure_ascii=False) + "\n", path)


def to_json(value: Any) -> Any:
    """Convert to the types of strict JSON, with None for a number that is not finite."""
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if hasattr(value, "tolist"):
        return to_json(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
