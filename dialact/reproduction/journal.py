"""A paper's output folder, which keeps each finished trial so that a stopped run carries on."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from dialact.files import to_json, write_json
from dialact.inference.running.executors import ExecutorLike, run_jobs
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Record = dict[str, Any]

OUTPUTS = (
    *("report.md", "scores.png", "measures.png", "sensitivity.png", "trials.csv", "runs.csv"),
    *("scores.csv", "claims.csv", "sensitivity.csv", "figure_6.csv"),
    *("table_2.csv", "table_3.csv", "table_4.csv"),
)
"""Every file that a reproduction may write, and so the only ones that it may remove."""


def fingerprint(data: Dialogues, *arrays: np.ndarray) -> str:
    """Name encoded dialogues, and arrays that go with them, by their content."""
    digest = hashlib.sha256()
    for array in (*vars(data).values(), *arrays):
        digest.update(len(array).to_bytes(8, "little") + array.astype("<i8").tobytes())
    return digest.hexdigest()[:24]


@dataclass(frozen=True)
class Journal:
    """The folder of one paper's results.

    A trial is filed under a hash of its data, its settings and dialact's version. So it can only
    ever be reused where running it again would give the same result.
    """

    folder: Path
    overwrite: bool
    executor: ExecutorLike
    progress: bool

    def check(self, settings: Mapping[str, Any]) -> None:
        """Refuse a folder that holds anything but a run with these settings, unless overwriting."""
        if self.overwrite or not any(self.folder.glob("[!.]*")):
            return
        saved, wanted = _read(self.folder / "settings.json"), _stamped(settings)
        if saved is None:
            raise InputError(f"{self.folder} is not empty. Pass --overwrite to write into it.")
        if changed := [name for name in wanted if saved.get(name) != wanted[name]]:
            raise InputError(
                f"{self.folder} holds a run with different {', '.join(changed)}. Choose another "
                "folder, or pass --overwrite, which reuses the trials that still apply."
            )

    def claim(self, settings: Mapping[str, Any]) -> None:
        """Record the settings, and clear away any tables that were made with others."""
        self.check(settings)
        if _read(self.folder / "settings.json") != _stamped(settings):
            for name in OUTPUTS:
                (self.folder / name).unlink(missing_ok=True)
            write_json(_stamped(settings), self.folder / "settings.json")

    def run(
        self, function: Callable[[Shared, Job], Record], shared: Shared, jobs: Sequence[Job]
    ) -> list[Record]:
        """Return each job's result, running those that are not on file.

        A job's ``repr`` must hold all that decides its result, with a `fingerprint` for its data.
        """
        stamp = version("dialact")
        names = (hashlib.sha256(f"{stamp} {job!r}".encode()).hexdigest()[:32] for job in jobs)
        paths = [self.folder / "finished" / f"{name}.json" for name in names]
        records = {path: record for path in paths if (record := _read(path)) is not None}
        missing = {path: job for path, job in zip(paths, jobs, strict=True) if path not in records}
        title = self.folder.name + (f" ({len(records):,} done before)" if records else "")
        waiting = list(missing)
        for index, record in run_jobs(
            function,
            shared,
            list(missing.values()),
            executor=self.executor,
            progress=title if self.progress else None,
        ):
            write_json(record, waiting[index])
            records[waiting[index]] = record
        return [records[path] for path in paths]


def _stamped(settings: Mapping[str, Any]) -> Record:
    return {"version": version("dialact"), **to_json(settings)}


def _read(path: Path) -> Record | None:
    """Return a saved record, or None if it is absent or damaged and must be made again."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return record if isinstance(record, dict) else None
