"""The container of saved fits: a zip of NumPy arrays and one JSON manifest, with no pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from isal import isal_zlib

from dialact.files import replacing
from dialact.models.errors import InputError

FORMAT_VERSION = 2
"""Raise it whenever an earlier dialact would misread a new file. Every version stays readable."""

_MANIFEST = "manifest.json"
_ARRAY = "$array"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


def write_archive(content: dict[str, Any], path: Path) -> None:
    """Write nested dicts and lists, whose leaves are JSON values or numeric arrays."""
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):

        def stored(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with _new_member(archive, name) as member:
                np.lib.format.write_array(member, value, allow_pickle=False)
            return {_ARRAY: name}

        manifest = {"format": "dialact", "version": FORMAT_VERSION, **content}
        text = json.dumps(manifest, default=stored, check_circular=False)
        with _new_member(archive, _MANIFEST) as member:
            member.write(text.encode("ascii"))


def _new_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Open a member that ISA-L compresses: to the same format as zlib, several times as fast."""
    member = archive.open(name, "w", force_zip64=True)
    # zipfile offers no choice of compressor. If it stops using this attribute, zlib does the work.
    vars(member)["_compressor"] = isal_zlib.compressobj(1, wbits=-15)
    return member


@contextmanager
def read_archive(path: Path) -> Iterator[dict[str, Any]]:
    """Yield what `write_archive` was given. Content that the block cannot use counts as damage."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                content = _content(archive, path)
            yield content
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is not a saved fit ({type(error).__name__}: {error}). "
                "Restore a copy, or fit again."
            ) from error


def _content(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by a newer dialact, in format {manifest['version']}; this one reads "
            f"formats up to {FORMAT_VERSION}. Upgrade dialact to open it."
        )

    def restored(value: Any) -> Any:
        if isinstance(value, list):
            return [restored(item) if isinstance(item, dict) else item for item in value]
        if not isinstance(value, dict):
            return value
        if _ARRAY not in value:
            return {name: restored(item) for name, item in value.items()}
        # Reading the member whole tests its checksum before NumPy trusts its header.
        member = io.BytesIO(archive.read(value[_ARRAY]))
        return np.lib.format.read_array(member, allow_pickle=False)

    return dict(restored(manifest))
