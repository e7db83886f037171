"""Between dataclasses and the plain values that an archive holds."""

from dataclasses import fields
from typing import Any

Record = dict[str, Any]


def fields_of(instance: Any) -> Record:
    """Return a dataclass's fields without the deep copy that `asdict` makes."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
