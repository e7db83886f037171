"""What a saved fit holds: each part of a fit as plain values and arrays, and back."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.evaluation.partitions.summary import CredibleBall, PartitionSummary
from dialact.features import Encoder
from dialact.files import to_json
from dialact.inference.act_tree import ActTree
from dialact.inference.draws import Draws
from dialact.inference.running.chains import Chain, Run
from dialact.models.catalogue import GammaPrior, Model
from dialact.models.data import Dialogues
from dialact.pipeline.grouping import EditedActs, Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import Settings
from dialact.pipeline.solution import Solution
from dialact.pipeline.view import FitView

Record = dict[str, Any]


def fit_record(fit: FitView) -> Record:
    """Record a finished fit. Its partition and acts are stored, never found again."""
    return progress_record(fit.problem, fit.solution.inference) | {
        "partition": _fields(fit.partition) | {"ball": fit.partition.ball._asdict()},
        "tree": None if fit.solution.tree is None else _fields(fit.solution.tree),
        "grouping": _fields(fit.grouping),
        "confidence": fit.confidence,
    }


def read_fit(record: Record) -> Record:
    """Return the fields of a `Fit`."""
    problem, inference, _ = read_progress(record)
    partition, grouping = record["partition"], record["grouping"]
    summary = PartitionSummary(**partition | {"ball": CredibleBall(**partition["ball"])})
    return {
        "problem": problem,
        "solution": Solution(inference, summary, record["tree"] and ActTree(**record["tree"])),
        "grouping": Grouping(**grouping | {"given": _by_number(grouping["given"])}),
        "confidence": record["confidence"],
    }


def progress_record(
    problem: Problem, inference: Inference, edited: EditedActs | None = None
) -> Record:
    """Record all that is needed to carry a run on."""
    corpus, run = problem.corpus, inference.run
    columns = [{"name": name, "values": _cells(column)} for name, column in corpus.table.items()]
    return {
        "corpus": _fields(corpus) | {"table": columns},
        "encoder": problem.encoder and problem.encoder.to_dict(),
        "data": _fields(problem.data),
        "settings": asdict(problem.settings),
        "model": problem.model and asdict(problem.model),
        "pin_names": problem.pin_names,
        "run": run and _fields(run) | {"chains": [_fields(chain) for chain in run.chains]},
        "variational": inference.variational and _fields(inference.variational),
        "truncation": inference.truncation,
        "details": to_json(inference.details),
        "edited": edited and _fields(edited),
    }


def read_progress(record: Record) -> tuple[Problem, Inference, EditedActs | None]:
    """Undo `progress_record`."""
    problem = Problem(
        corpus=_corpus(record["corpus"]),
        encoder=record["encoder"] and Encoder.from_dict(record["encoder"]),
        data=Dialogues(**record["data"]),
        settings=Settings(**record["settings"]),
        model=record["model"] and _model(record["model"]),
        pin_names=tuple(record["pin_names"]),
    )
    inference = Inference(
        run=record["run"] and _run(record["run"]),
        variational=record["variational"] and Draws(**record["variational"]),
        truncation=record["truncation"],
        details=record["details"],
    )
    edited = record["edited"]
    return problem, inference, edited and EditedActs(edited["labels"], _by_number(edited["given"]))


def _fields(instance: Any) -> Record:
    """Return a dataclass's fields without the deep copy that `asdict` makes."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _by_number(record: Record) -> dict[int, Any]:
    return {int(key): value for key, value in record.items()}


def _cells(column: pd.Series) -> np.ndarray | list[Any]:
    """Keep numbers and times as an array, and anything else as JSON scalars or else as text."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return np.asarray(column)
    cells = column.astype(object).where(column.notna(), None).tolist()
    return [cell if isinstance(cell, str | int | float | None) else str(cell) for cell in cells]


def _corpus(record: Record) -> Corpus:
    columns = [
        pd.Series(values, name=column["name"], dtype=getattr(values, "dtype", object))
        for column in record["table"]
        for values in [column["values"]]
    ]
    parts: Record = {"table": pd.concat(columns, axis=1), "notes": tuple(record["notes"])}
    return Corpus(**record | parts)


def _model(record: Record) -> Model:
    priors: Record = {
        name: GammaPrior(*pair) for name, pair in record.items() if isinstance(pair, list)
    }
    return Model(**record | priors)


def _run(record: Record) -> Run:
    chains = tuple(
        Chain(chain["trace"], _by_number(chain["partitions"]), chain["snapshot"])
        for chain in record["chains"]
    )
    return Run(record["seed"], chains, record["num_warmup"])
