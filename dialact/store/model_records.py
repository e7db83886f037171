"""The settings and the model of a saved fit, as plain values, and back."""

from dataclasses import fields

from dialact.models.catalogue import MODELS, Model
from dialact.models.errors import InputError
from dialact.pipeline.settings import Settings
from dialact.store.values import Record, fields_of


def choices_record(settings: Settings, model: Model | None) -> Record:
    """Record the settings, and every value of the model."""
    own = _model_record(settings.own_model)
    return {"settings": fields_of(settings) | {"own_model": own}, "model": _model_record(model)}


def read_choices(record: Record) -> tuple[Settings, Model | None]:
    """Undo `choices_record`."""
    settings, name = record["settings"], record["settings"]["model"]
    own = _model(settings.get("own_model"), name)
    return Settings(**settings | {"own_model": own}), _model(record["model"], name)


def _model_record(model: Model | None) -> Record | None:
    return None if model is None else {"class": type(model).__name__, **fields_of(model)}


def _model(record: Record | None, name: str) -> Model | None:
    """Rebuild a model. Format 1 names no class, and has the fields of every model."""
    if record is None:
        return None
    record = {"name": name} | record
    kind = _model_class(record["class"]) if "class" in record else type(MODELS[name])
    return kind(**{each.name: record[each.name] for each in fields(kind) if each.name in record})


def _model_class(name: str) -> type[Model]:
    """Find a prior among those that are defined. A file never makes dialact import anything."""
    built_in = {type(model).__name__: type(model) for model in MODELS.values()}
    if found := (Model.subclasses | built_in).get(name):
        return found
    raise InputError(
        f"This fit uses its own prior, {name}. Define or import that class, and load it in Python."
    )
