"""What a saved fit holds: each part of a fit as plain values and arrays, and back."""

from dialact.evaluation.partitions.summary import CredibleBall, PartitionSummary
from dialact.features import Encoder
from dialact.inference.act_tree import ActTree
from dialact.models.data import Dialogues
from dialact.pipeline.grouping import EditedActs, Grouping
from dialact.pipeline.lesson import Lesson
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import Problem
from dialact.pipeline.solution import Solution
from dialact.pipeline.tagging import Accuracy, Tagging
from dialact.pipeline.view import FitView
from dialact.store.corpus_records import corpus_record, read_corpus
from dialact.store.run_records import choices_record, inference_record, read_choices, read_inference
from dialact.store.values import Record, by_number, fields_of


def fit_record(fit: FitView) -> Record:
    """Record a finished fit. Its partition and acts are stored, never found again."""
    return progress_record(fit.problem, fit.solution.inference) | {
        "partition": fields_of(fit.partition) | {"ball": fit.partition.ball._asdict()},
        "tree": None if fit.solution.tree is None else fields_of(fit.solution.tree),
        "grouping": fields_of(fit.grouping),
        "confidence": fit.agreement,
        "tagging": fit.tagging and fields_of(fit.tagging),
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
        "agreement": record["confidence"],
        "tagging": _tagging(record.get("tagging")),
    }


def progress_record(
    problem: Problem, inference: Inference, edited: EditedActs | None = None
) -> Record:
    """Record all that is needed to carry a run on."""
    return {
        "corpus": corpus_record(problem.corpus),
        "encoder": problem.encoder and problem.encoder.to_dict(),
        "data": fields_of(problem.data),
        **choices_record(problem.settings, problem.model),
        "pin_names": problem.pin_names,
        "lesson": fields_of(problem.lesson),
        "speakers": problem.speakers,
        "num_earlier": problem.num_earlier,
        **inference_record(inference),
        "edited": edited and fields_of(edited),
    }


def read_progress(record: Record) -> tuple[Problem, Inference, EditedActs | None]:
    """Undo `progress_record`."""
    settings, model = read_choices(record)
    problem = Problem(
        corpus=read_corpus(record["corpus"]),
        encoder=record["encoder"] and Encoder.from_dict(record["encoder"]),
        data=Dialogues(**record["data"]),
        settings=settings,
        model=model,
        pin_names=tuple(record["pin_names"]),
        lesson=_lesson(record.get("lesson", {"labels": {}})),
        speakers=tuple(record.get("speakers", ())),
        num_earlier=record.get("num_earlier", 0),
    )
    inference = read_inference(record)
    edited = record["edited"]
    return problem, inference, edited and EditedActs(edited["labels"], by_number(edited["given"]))


def _lesson(record: Record) -> Lesson:
    parts: Record = {"labels": by_number(record["labels"])}
    return Lesson(**record | parts)


def _tagging(record: Record | None) -> Tagging | None:
    if record is None:
        return None
    accuracy = record["accuracy"] and Accuracy(*record["accuracy"])
    parts: Record = {"names": tuple(record["names"]), "accuracy": accuracy}
    return Tagging(**record | parts)
