"""What a saved fit holds: each part of a fit as plain values and arrays, and back.

cattrs follows the dataclasses' annotations, so a new field is saved with no change here. Give it a
default, so that older files open.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from cattrs import Converter
from jaxtyping import AbstractArray

from dialact.corpus import Corpus
from dialact.evaluation.partitions.summary import CredibleBall, PartitionSummary
from dialact.features import Encoder
from dialact.files import to_json
from dialact.inference.act_tree import ActTree
from dialact.models.catalogue import Model
from dialact.pipeline.grouping import EditedActs, Grouping
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import Settings
from dialact.pipeline.solution import Solution
from dialact.pipeline.tagging import Tagging
from dialact.pipeline.view import FitView
from dialact.store.corpus_records import corpus_record, read_corpus
from dialact.store.model_records import choices_record, read_choices
from dialact.store.values import Record


def _is_left_alone(kind: Any) -> bool:
    """Leave arrays to the archive, and the settings and the model to `choices_record`."""
    return isinstance(kind, type) and issubclass(
        kind, np.ndarray | AbstractArray | Settings | Model
    )


_converter = Converter(detailed_validation=False)
_converter.register_unstructure_hook_func(_is_left_alone, lambda value: value)
_converter.register_structure_hook_func(_is_left_alone, lambda value, _: value)
_converter.register_unstructure_hook(Corpus, corpus_record)
_converter.register_structure_hook(Corpus, lambda record, _: read_corpus(record))
_converter.register_unstructure_hook(Encoder, Encoder.to_dict)
_converter.register_structure_hook(Encoder, lambda record, _: Encoder.from_dict(record))
_converter.register_unstructure_hook(CredibleBall, CredibleBall._asdict)
_converter.register_structure_hook(CredibleBall, lambda record, _: CredibleBall(**record))
_recorded: Callable[[Any], Record] = _converter.unstructure
_read: Callable[[Any, Any], Any] = _converter.structure


def fit_record(fit: FitView) -> Record:
    """Record a finished fit. Its partition and acts are stored, never found again."""
    return progress_record(fit.problem, fit.solution.inference) | {
        "partition": _recorded(fit.partition),
        "tree": _recorded(fit.solution.tree),
        "grouping": _recorded(fit.grouping),
        "confidence": fit.agreement,
        "tagging": _recorded(fit.tagging),
    }


def read_fit(record: Record) -> Record:
    """Return the fields of a `Fit`."""
    problem, inference, _ = read_progress(record)
    partition = _read(record["partition"], PartitionSummary)
    return {
        "problem": problem,
        "solution": Solution(inference, partition, _read(record["tree"], ActTree | None)),
        "grouping": _read(record["grouping"], Grouping),
        "agreement": record["confidence"],
        "tagging": _read(record.get("tagging"), Tagging | None),
    }


def progress_record(
    problem: Problem, inference: Inference, edited: EditedActs | None = None
) -> Record:
    """Record all that is needed to carry a run on."""
    return {
        **_recorded(problem),
        **choices_record(problem.settings, problem.model),
        **_recorded(inference),
        "details": to_json(inference.details),
        "edited": _recorded(edited),
    }


def read_progress(record: Record) -> tuple[Problem, Inference, EditedActs | None]:
    """Undo `progress_record`."""
    settings, model = read_choices(record)
    problem = _read(record | {"settings": settings, "model": model}, Problem)
    return problem, _read(record, Inference), _read(record["edited"], EditedActs | None)
