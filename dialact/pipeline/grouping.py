"""Which states make up each act, and what the user calls it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from jaxtyping import Int

from dialact.evaluation.metrics import contingency
from dialact.models.data import FREE
from dialact.models.errors import InputError

ActKey: TypeAlias = int | str
"""An act's number or its name."""

Groups: TypeAlias = Sequence[tuple[Sequence[ActKey], str | None]]
"""Lists of acts that are each to become one, with any name that it is to have."""

States: TypeAlias = Int[np.ndarray, " utterance"]


@dataclass(frozen=True, eq=False)
class Grouping:
    """Acts as named sets of states, numbered from the largest.

    Attributes
    ----------
    given
        The names that came from the user, by act.
    edited
        Whether the user has cut, merged or named, so that a longer run must keep these acts.
    """

    act_of_state: Int[np.ndarray, " state"]
    given: dict[int, str]
    edited: bool

    @classmethod
    def by_size(
        cls,
        group_of_state: Int[np.ndarray, " state"],
        states: States,
        names: Mapping[int, str],
        *,
        edited: bool,
    ) -> Self:
        """Renumber groups of states from the largest. `names` is keyed by their old numbers."""
        sizes = np.bincount(group_of_state[states])
        ranks = np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)
        used = set(group_of_state.tolist())
        given = {int(ranks[group]): name for group, name in names.items() if group in used}
        return cls(ranks[group_of_state], given, edited)

    @property
    def num_acts(self) -> int:
        """The number of acts."""
        return int(self.act_of_state.max()) + 1

    @property
    def names(self) -> tuple[str, ...]:
        """Each act's name: its number, unless the user gave one."""
        return self.names_beside(())

    def names_beside(self, labels: Collection[str]) -> tuple[str, ...]:
        """Return the names, marking a number that is also a given name or one of these labels."""
        taken, names = {*self.given.values(), *labels}, []
        for act in range(self.num_acts):
            number = str(act)
            while number in taken:
                number = f"#{number}"
            names.append(self.given.get(act, number))
        return tuple(names)

    def is_same(self, group_of_state: Int[np.ndarray, " state"]) -> bool:
        """Tell whether these groups are the acts, whatever their numbers."""
        table = contingency(self.act_of_state, group_of_state)
        return bool(table.nnz == table.shape[0] == table.shape[1])

    def find(self, key: ActKey) -> int:
        """Return the number of an act. Text is tried as a name before it is tried as a number."""
        names = self.names
        if isinstance(key, str) and key in names:
            return names.index(key)
        if str(key).isdecimal() and int(key) < self.num_acts:
            return int(key)
        named = "".join(f", or {name!r}" for name in self.given.values())
        raise InputError(f"There is no act {key!r}; choose from 0 to {self.num_acts - 1}{named}.")

    def regrouped(self, states: States, groups: Groups) -> "Grouping":
        """Make each list of acts one act, under the name beside it, or else the names it has."""
        found = [sorted({self.find(key) for key in keys}) for keys, _ in groups]
        refuse_repeats(found)
        target, names = np.arange(self.num_acts), dict(self.given)
        for acts, (_, name) in zip(found, groups, strict=True):
            target[acts] = acts[0]
            old_names = [names.pop(act) for act in acts if act in names]
            if name is not None or old_names:
                names[acts[0]] = "+".join(old_names) if name is None else checked_name(name)
        refuse_shared_names(list(names.values()))
        if all(len(acts) == 1 for acts in found):
            return Grouping(self.act_of_state, names, edited=True)
        return self.by_size(target[self.act_of_state], states, names, edited=True)

    def surviving_names(self, states: States, labels: States) -> dict[int, str]:
        """Pass each name to the new act that shares most of its utterances, both ways."""
        shared = contingency(self.act_of_state[states], labels).tocoo()
        old_sizes, new_sizes = shared.sum(axis=1), shared.sum(axis=0)
        return {
            int(new): self.given[old]
            for old, new, count in zip(shared.row, shared.col, shared.data, strict=True)
            if old in self.given and 2 * count > max(old_sizes[old], new_sizes[new])
        }


@dataclass(frozen=True, eq=False)
class EditedActs:
    """Acts that a user shaped, by utterance, so that they outlast the states that they grouped."""

    labels: States
    given: dict[int, str]

    def regroup(self, states: States, pins: States) -> Grouping:
        """Put each new state in the act of its pins, or else of most of its utterances."""
        act_of_state = np.asarray(contingency(states, self.labels).argmax(axis=1))
        act_of_state[states[pins != FREE]] = self.labels[pins != FREE]
        return Grouping.by_size(act_of_state, states, self.given, edited=True)


def pinned_names(labels: States, pins: States, names: Sequence[str]) -> dict[int, str]:
    """Name each act that holds pinned utterances after their label."""
    pinned = pins != FREE
    pairs = np.unique(np.stack([labels[pinned], pins[pinned]]), axis=1)
    by_act = {act: names[pin] for act, pin in pairs.T.tolist()}
    if len(by_act) < len(names):
        raise InputError(f"This would merge pinned acts: ask for at least {len(names)} acts.")
    return by_act


def refuse_repeats(groups: Sequence[Sequence[int]]) -> None:
    """Raise if a group of acts is empty, or an act is in two."""
    if not all(groups):
        raise InputError("Say which acts to merge or name.")
    counts = Counter(act for acts in groups for act in acts)
    if repeated := [act for act, count in counts.items() if count > 1]:
        raise InputError(f"Act {min(repeated)} is listed twice; put it in one group.")


def refuse_shared_names(names: Sequence[str]) -> None:
    """Raise if two acts would have the same name."""
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two acts would be called {twice[0]!r}; merge them to share a name.")


def checked_name(name: str) -> str:
    """Return an act's name without the spaces around it."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"An act's name must be some text, not {name!r}.")
    return name.strip()
