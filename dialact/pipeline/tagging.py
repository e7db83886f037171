"""What came of teaching: the rows that each label took, and the acts that the fit now has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

from dialact.models.errors import InputError
from dialact.pipeline.grouping import (
    ActKey,
    Grouping,
    Groups,
    checked_name,
    refuse_repeats,
    refuse_shared_names,
)

NO_LABEL = -1
"""The choice of a row that no taught label fits."""

_LISTED = 50


class Accuracy(NamedTuple):
    """How many of the rows that were not taught are expected to have the right label.

    Attributes
    ----------
    estimate, low, high
        That share among the rows that took a taught label, and its 90% interval.
    coverage
        The share of the untaught rows that took one. The others keep their discovered act.
    num_labels
        How many rows were taught.
    """

    estimate: float
    low: float
    high: float
    coverage: float
    num_labels: int

    def __str__(self) -> str:
        taught = f"With {self.num_labels:,} {'row' if self.num_labels == 1 else 'rows'} taught"
        right = f"about {self.estimate:.0%} ({self.low:.0%} to {self.high:.0%})"
        if self.coverage > 0.995:
            return f"{taught}, {right} of the others are right."
        return f"{taught}, {self.coverage:.1%} of the others take a label, and {right} are right."


@dataclass(frozen=True, eq=False)
class Tagging:
    """The taught label that each row takes, in input order.

    Attributes
    ----------
    names
        The labels, from the one that took the most rows.
    choices
        Each row's place in `names`, or `NO_LABEL`.
    confidence
        The probability that a row's choice is the label that the user would give it.
    accuracy
        None while there are too few examples to tell.
    num_ranked
        Acts are ranked by their sizes in this many first rows, so that an update renumbers none.
    """

    names: tuple[str, ...]
    choices: Int[np.ndarray, " utterance"]
    confidence: Float[np.ndarray, " utterance"]
    accuracy: Accuracy | None
    num_ranked: int


@dataclass(frozen=True, eq=False)
class Acts:
    """A fit's acts: the taught labels, and then each discovered act that still has rows.

    Attributes
    ----------
    labels
        Each row's act, in input order.
    of_discovered
        The act that each discovered act now is, or `NO_LABEL` if labels took all of its rows.
    """

    names: tuple[str, ...]
    labels: Int[np.ndarray, " utterance"]
    of_discovered: Int[np.ndarray, " discovered_act"]

    @classmethod
    def of(
        cls, grouping: Grouping, discovered: Int[np.ndarray, " utterance"], tagging: Tagging | None
    ) -> Self:
        """Lay a tagging over the discovered acts. One that has a label's name joins that label."""
        if tagging is None:
            return cls(grouping.names, discovered, np.arange(grouping.num_acts))
        is_left = tagging.choices == NO_LABEL
        old_names = grouping.names_beside(tagging.names)
        ranked = slice(tagging.num_ranked)
        sizes = np.bincount(discovered[ranked][is_left[ranked]], minlength=grouping.num_acts)
        left = sorted(np.unique(discovered[is_left]), key=lambda act: -sizes[act])
        left_names = [old_names[act] for act in left]
        names = dict.fromkeys([*tagging.names, *left_names])
        places = {name: place for place, name in enumerate(names)}
        of_discovered = np.array([places.get(name, NO_LABEL) for name in old_names], np.int32)
        labels = np.where(is_left, of_discovered[discovered], tagging.choices)
        return cls(tuple(names), labels, of_discovered)

    def find(self, key: ActKey) -> int:
        """Return the act with this name or, where that cannot mislead, this number."""
        names = self.names
        is_renumbered = any(n.isdecimal() and n != str(act) for act, n in enumerate(names))
        is_number = str(key).isdecimal() and int(key) < len(names)
        if str(key) in names and (isinstance(key, str) or not is_number):
            return names.index(str(key))
        if is_number and (not is_renumbered or names[int(key)] == str(key)):
            return int(key)
        if is_number:
            raise InputError(
                f"The acts' names are no longer their numbers, so {key!r} is unclear. Give one of "
                f"these names, as text: {', '.join(map(repr, names[:_LISTED]))}."
            )
        raise InputError(f"There is no act {key!r}; choose from {', '.join(names[:_LISTED])}.")

    def translated(
        self, groups: Groups, taught: Sequence[str], grouping: Grouping
    ) -> tuple[dict[str, str], Groups]:
        """Restate merges and names as new names for labels, and groups of discovered acts."""
        found = [sorted({self.find(key) for key in keys}) for keys, _ in groups]
        refuse_repeats(found)
        named = {*taught, *grouping.given.values()}
        final, relabelled = dict(enumerate(self.names)), dict[str, str]()
        regrouped: list[tuple[Sequence[ActKey], str | None]] = []
        for acts, (_, asked) in zip(found, groups, strict=True):
            old_names = [final.pop(act) for act in acts]
            joined = "+".join(name for name in old_names if name in named)
            name = joined if asked is None else checked_name(asked)
            final[acts[0]] = name or old_names[0]
            relabelled |= {old: name for old in old_names if old in taught}
            if discovered := np.flatnonzero(np.isin(self.of_discovered, acts)).tolist():
                regrouped.append((discovered, name or None))
        refuse_shared_names(list(final.values()))
        return relabelled, regrouped
