"""The settings that say how text becomes features."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

from dialact.models.errors import InputError

FEATURE_SETS = ("cues", "bow", "cw-pos", "pos")

EntityRules = Mapping[str, Mapping[str, Sequence[str]]]
"""The ``words`` and ``patterns`` of each class of named entity."""


@dataclass(frozen=True)
class Features:
    """How text becomes features.

    Attributes
    ----------
    name
        ``cues`` for short views that suit dialogue acts, or a feature set of Higashinaka et al.:
        ``bow`` for all words, ``cw-pos`` for content words reduced to their parts of speech, and
        ``pos`` for parts of speech alone.
    min_count
        Words seen fewer times are left out. The default is the paper's ten, lowered for a small
        corpus.
    tagger
        Where base forms and parts of speech come from: ``japanese``, ``spacy:`` and a pipeline's
        name or folder, or ``tagged`` for text written as ``word/TAG``. With none, words are taken
        as they are written.
    mark_speakers
        Whether a word counts as a different word for each speaker, as in Crook et al.
    entities
        Named entities to replace by their class, as in Crook et al.: a TOML file, the bundled
        list ``dihana``, or rules such as ``{"city": {"words": ["york"]}}``.
    """

    name: str = "cues"
    min_count: int | None = None
    tagger: str | None = None
    mark_speakers: bool = False
    entities: str | EntityRules | None = None

    def __post_init__(self) -> None:
        if self.name not in FEATURE_SETS:
            choices = ", ".join(FEATURE_SETS)
            raise InputError(f"features must be one of {choices}, not {self.name!r}.")
        if self.min_count is not None:
            if not isinstance(self.min_count, Integral) or self.min_count < 1:
                raise InputError(
                    f"min_count must be a whole number, 1 or more, not {self.min_count!r}."
                )
            object.__setattr__(self, "min_count", int(self.min_count))  # JSON refuses NumPy's
        kind, _, pipeline = str(self.tagger).partition(":")
        if self.tagger not in (None, "japanese", "tagged") and not (kind == "spacy" and pipeline):
            raise InputError(
                f"tagger must be japanese, tagged or spacy:PIPELINE, not {self.tagger!r}."
            )
        if isinstance(self.entities, os.PathLike):
            object.__setattr__(self, "entities", os.fspath(self.entities))
        if not isinstance(self.entities, str | Mapping | None):
            raise InputError("entities must be a file, or a dict of words and patterns by class.")

    @property
    def needs_tags(self) -> bool:
        """Whether the feature set is made from parts of speech."""
        return self.name in ("cw-pos", "pos")
