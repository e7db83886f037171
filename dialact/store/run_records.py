"""The model, the settings and the draws of a saved fit, as plain values and arrays, and back."""

from dataclasses import asdict

from dialact.files import to_json
from dialact.inference.draws import Draws
from dialact.inference.running.chains import Chain, Run
from dialact.models.catalogue import GammaPrior, Model
from dialact.pipeline.methods import Inference
from dialact.pipeline.settings import Settings
from dialact.store.values import Record, by_number, fields_of


def choices_record(settings: Settings, model: Model | None) -> Record:
    """Record the settings, and every value of the model."""
    return {"settings": asdict(settings), "model": model and asdict(model)}


def read_choices(record: Record) -> tuple[Settings, Model | None]:
    """Undo `choices_record`."""
    return Settings(**record["settings"]), record["model"] and _model(record["model"])


def inference_record(inference: Inference) -> Record:
    """Record what a method has produced so far."""
    run = inference.run
    return {
        "run": run and fields_of(run) | {"chains": [fields_of(chain) for chain in run.chains]},
        "variational": inference.variational and fields_of(inference.variational),
        "truncation": inference.truncation,
        "details": to_json(inference.details),
    }


def read_inference(record: Record) -> Inference:
    """Undo `inference_record`."""
    return Inference(
        run=record["run"] and _run(record["run"]),
        variational=record["variational"] and Draws(**record["variational"]),
        truncation=record["truncation"],
        details=record["details"],
    )


def _model(record: Record) -> Model:
    priors: Record = {
        name: GammaPrior(*pair) for name, pair in record.items() if isinstance(pair, list)
    }
    return Model(**record | priors)


def _run(record: Record) -> Run:
    chains = tuple(
        Chain(chain["trace"], by_number(chain["partitions"]), chain["snapshot"])
        for chain in record["chains"]
    )
    return Run(record["seed"], chains, record["num_warmup"])
