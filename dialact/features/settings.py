"""The settings that say how text becomes features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dialact.models.errors import InputError

FEATURE_SETS = ("cues", "bow", "cw-pos", "pos")


@dataclass(frozen=True)
class Features:
    """How text becomes features."""

    name: str = "cues"
    min_count: int | None = None
    tagger: str | None = None
    mark_speakers: bool = False
    entities: str | Mapping[str, Mapping[str, Sequence[str]]] | None = None

    def __post_init__(self) -> None:
        if self.name not in FEATURE_SETS:
            raise InputError(
                f"features must be one of {', '.join(FEATURE_SETS)}, not {self.name!r}."
            )
