"""A fit as the folder of JSON files that ConvoKit's ``Corpus(filename=...)`` opens."""

import json
from collections.abc import Iterable, Mapping
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dialact import __version__
from dialact.corpus import Corpus
from dialact.files import replacing, to_json
from dialact.models.errors import InputError
from dialact.outputs import check_output
from dialact.pipeline.view import FitView
from dialact.store.staging import replacing_together
from dialact.tables import with_index_columns

FILES = ("utterances.jsonl", "speakers.json", "conversations.json", "corpus.json", "index.json")
_MARK = "dialact_version"


def write_convokit(fit: FitView, folder: Path, *, overwrite: bool) -> None:
    """Write the utterances, with their acts and the input's other columns as metadata."""
    corpus = fit.corpus
    structure = _structure(corpus)
    table = with_index_columns(fit.assignments).iloc[corpus.order].rename(columns=str)
    # A corpus that came from ConvoKit has these as columns already.
    kept = [name for name in table.columns[3:] if not _repeats(table[name], structure.get(name))]
    meta = {name: _cells(table[name]) for name in kept}
    of_dialogues = {
        name: list(compress(cells, corpus.starts))
        for name, cells in meta.items()
        if name not in ("cluster", "confidence") and _is_constant(cells, corpus.starts)
    }
    overall = {_MARK: __version__, "acts": to_json([act.to_dict() for act in fit.acts])}
    dialogues = compress(structure["conversation_id"], corpus.starts)
    documents = {
        "speakers.json": {name: {"meta": {}, "vectors": []} for name in structure["speaker"]},
        "conversations.json": {
            name: {"meta": {key: cells[row] for key, cells in of_dialogues.items()}, "vectors": []}
            for row, name in enumerate(dialogues)
        },
        "corpus.json": overall,
        "index.json": {
            "utterances-index": _types(meta),
            "speakers-index": {},
            "conversations-index": _types(of_dialogues),
            "overall-index": _types({name: [value] for name, value in overall.items()}),
            "version": 1,
            "vectors": [],
        },
    }
    fields = {name.replace("reply_to", "reply-to"): cells for name, cells in structure.items()}
    utterances = (
        row | {"meta": metadata, "vectors": []}
        for row, metadata in zip(_rows(fields), _rows(meta), strict=True)
    )
    with replacing_together(folder, FILES) as aside:
        _check_replaceable(folder, overwrite)
        _write_lines(utterances, aside / "utterances.jsonl")
        for name, document in documents.items():
            _write_lines([document], aside / name)


def _structure(corpus: Corpus) -> dict[str, list[Any]]:
    """Return ConvoKit's own fields in dialogue order, with the input's ids if they can serve."""
    table = corpus.table.iloc[corpus.order]
    ids = table["id"].astype(str) if "id" in table else None
    has_ids = ids is not None and ids.is_unique and table["id"].notna().all() and all(ids)
    names = ids.tolist() if ids is not None and has_ids else list(map(str, corpus.order.tolist()))
    parents = [None if opens else names[row - 1] for row, opens in enumerate(corpus.starts)]
    if has_ids and "reply_to" in table:
        known = set(names)
        parents = [name if name in known else None for name in map(str, table["reply_to"])]
    # ConvoKit orders a conversation by its timestamps.
    positions = table.groupby("dialogue", sort=False).cumcount()
    times = pd.to_numeric(table.get("timestamp", positions).astype(str), errors="coerce")
    in_order = np.isfinite(times).all() and (corpus.starts | (times.diff() >= 0)).all()
    return {
        "id": names,
        "conversation_id": table["dialogue"].tolist(),
        "speaker": table["speaker"].tolist(),
        "text": table["text"].tolist(),
        "reply_to": parents,
        "timestamp": (times if in_order else positions).tolist(),
    }


def _repeats(column: pd.Series, field: list[Any] | None) -> bool:
    def texts(cells: Iterable[Any]) -> list[str]:
        return ["" if cell is None else str(cell) for cell in cells]

    return field is not None and texts(_cells(column)) == texts(field)


def _cells(column: pd.Series) -> list[Any]:
    """Return JSON's scalars, with None where a value is missing and text for any other type."""
    cells = to_json(column.astype(object).where(column.notna(), None).tolist())
    return [cell if isinstance(cell, str | int | float | None) else str(cell) for cell in cells]


def _is_constant(cells: list[Any], starts: np.ndarray) -> bool:
    return all(
        opens or cell == last
        for opens, (last, cell) in zip(starts[1:], pairwise(cells), strict=True)
    )


def _rows(columns: Mapping[str, list[Any]]) -> Iterable[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _types(columns: Mapping[str, list[Any]]) -> dict[str, list[str]]:
    return {
        name: sorted(map(str, set(map(type, cells)) - {type(None)}))
        for name, cells in columns.items()
    }


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    """Protect any corpus but an earlier export, since it may be the one that was fitted."""
    paths = [folder / name for name in FILES]
    about = folder / "corpus.json"
    is_export = about.is_file() and f'"{_MARK}"'.encode() in about.read_bytes()
    if not is_export and (found := next(filter(Path.exists, paths), None)):
        raise InputError(
            f"{found} is not dialact's, so it is never replaced. Choose another folder."
        )
    check_output(*paths, overwrite=overwrite)


def _write_lines(documents: Iterable[Any], path: Path) -> None:
    # In ASCII, with escapes, since ConvoKit reads in the locale's encoding.
    with replacing(path) as temporary, temporary.open("w", encoding="ascii") as file:
        file.writelines(json.dumps(document) + "\n" for document in documents)
