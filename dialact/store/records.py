"""What a saved fit holds: each part of a fit as plain values and arrays, and back."""

from typing import Any

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.evaluation.partitions.summary import CredibleBall, PartitionSummary
from dialact.features import Encoder
from dialact.inference.act_tree import ActTree
from dialact.models.data import Dialogues
from dialact.pipeline.grouping import EditedActs, Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.solution import Solution
from dialact.pipeline.view import FitView
from dialact.store.run_records import choices_record, inference_record, read_choices, read_inference
from dialact.store.values import Record, by_number, fields_of


def fit_record(fit: FitView) -> Record:
    """Record a finished fit. Its partition and acts are stored, never found again."""
    return progress_record(fit.problem, fit.solution.inference) | {
        "partition": fields_of(fit.partition) | {"ball": fit.partition.ball._asdict()},
        "tree": None if fit.solution.tree is None else fields_of(fit.solution.tree),
        "grouping": fields_of(fit.grouping),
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
        "grouping": Grouping(**grouping | {"given": by_number(grouping["given"])}),
        "confidence": record["confidence"],
    }


def progress_record(
    problem: Problem, inference: Inference, edited: EditedActs | None = None
) -> Record:
    """Record all that is needed to carry a run on."""
    corpus = problem.corpus
    columns = [{"name": name, "values": _cells(column)} for name, column in corpus.table.items()]
    return {
        "corpus": fields_of(corpus) | {"table": columns},
        "encoder": problem.encoder and problem.encoder.to_dict(),
        "data": fields_of(problem.data),
        **choices_record(problem.settings, problem.model),
        "pin_names": problem.pin_names,
        **inference_record(inference),
        "edited": edited and fields_of(edited),
    }


def read_progress(record: Record) -> tuple[Problem, Inference, EditedActs | None]:
    """Undo `progress_record`."""
    settings, model = read_choices(record)
    problem = Problem(
        corpus=_corpus(record["corpus"]),
        encoder=record["encoder"] and Encoder.from_dict(record["encoder"]),
        data=Dialogues(**record["data"]),
        settings=settings,
        model=model,
        pin_names=tuple(record["pin_names"]),
    )
    inference = read_inference(record)
    edited = record["edited"]
    return problem, inference, edited and EditedActs(edited["labels"], by_number(edited["given"]))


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
