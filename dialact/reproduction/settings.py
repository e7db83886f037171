"""The settings of each paper's experiment. The defaults are the papers' own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

from dialact.evaluation.experiments.higashinaka import FEATURE_SETS
from dialact.models.dishes import CrookModel
from dialact.models.errors import InputError


@dataclass(frozen=True)
class HigashinakaSettings:
    """The protocol of Higashinaka et al.

    Attributes
    ----------
    dialogues
        How many dialogues to sample from each corpus.
    trials, sweeps
        How often each method runs, and how many sweeps follow the first seating.
    features
        Some of ``bow``, ``cw-pos`` and ``pos``. None means all that a corpus's tagger allows.
    min_count
        How often a word must occur in the whole corpus.
    tagger
        The tagger of every corpus, or taggers by the corpus's name. Japanese text needs none.
    """

    dialogues: int = 50
    trials: int = 100
    sweeps: int = 100
    features: Sequence[str] | None = None
    min_count: int = 10
    tagger: str | Mapping[str, str] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("dialogues", "trials", "sweeps", "min_count"):
            _check_whole(name, getattr(self, name), 1)
        _check_whole("seed", self.seed, 0)
        if self.features is not None and not set() < set(self.features) <= set(FEATURE_SETS):
            raise InputError(f"features must be a list of some of {', '.join(FEATURE_SETS)}.")


@dataclass(frozen=True)
class CrookSettings:
    """The experiment of Crook et al.

    Attributes
    ----------
    moves
        The length of each separate run, in moves of one customer: the paper's epochs.
    runs
        How often each is repeated. The paper ran each once.
    entities
        The named entities to replace by their class, as in `dialact.features.Features`.
    detail_column
        A column of finer labels, the paper's level 2, for its Table 3.
    sensitivity
        Whether to repeat the longest run with each open setting changed in turn.
    model
        The sampler's settings.
    """

    moves: Sequence[int] = (0, 1_000_000, 1_500_000)
    runs: int = 5
    entities: str | Mapping[str, Mapping[str, Sequence[str]]] | None = None
    detail_column: str | None = None
    sensitivity: bool = False
    model: CrookModel = field(default_factory=CrookModel)
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.moves, Sequence) or not self.moves:
            raise InputError("moves must be a list of one or more numbers of moves.")
        for moves in self.moves:
            _check_whole("moves", moves, 0)
        _check_whole("runs", self.runs, 1)
        _check_whole("seed", self.seed, 0)


def _check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}.")
