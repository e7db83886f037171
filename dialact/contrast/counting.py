"""The shares of the acts in each group: in all, after each other act, and through a dialogue."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from dialact.contrast.estimates import Cells, Estimates, estimate, one_hot

MAX_PARTS = 10

Acts = Int[np.ndarray, " utterance"]


@dataclass(frozen=True, eq=False)
class Utterances:
    """The arrays that a contrast is made from, in dialogue order.

    Attributes
    ----------
    groups
        Negative for an utterance that is not counted, though it can be what a counted one follows.
    """

    starts: Bool[np.ndarray, " utterance"]
    groups: Int[np.ndarray, " utterance"]
    acts: Acts
    num_groups: int
    num_acts: int

    @cached_property
    def rows(self) -> Int[np.ndarray, " row"]:
        """The utterances that are counted."""
        return np.flatnonzero(self.groups >= 0)

    @cached_property
    def dialogues(self) -> Int[np.ndarray, " utterance"]:
        """The number of each utterance's dialogue."""
        return np.asarray(np.cumsum(self.starts) - 1)

    def before(self, acts: Acts) -> Int[np.ndarray, " row"]:
        """Return the act that each counted utterance follows. The start is act `num_acts`."""
        return np.where(self.starts[self.rows], self.num_acts, acts[self.rows - 1])

    def moves(self, acts: Acts) -> sparse.csr_array:
        """Count the utterances by the act before (rows), and by group and act (columns)."""
        columns = self.groups[self.rows] * self.num_acts + acts[self.rows]
        shape = (self.num_acts + 1, self.num_groups * self.num_acts)
        return sparse.csr_array((np.ones(len(columns)), (self.before(acts), columns)), shape)

    def cells(self, rows: Int[np.ndarray, " some"]) -> Cells:
        """Count the acts of some utterances by dialogue and group."""
        acts = one_hot(self.acts[rows], self.num_acts)
        return Cells.of(self.dialogues[rows], self.groups[rows], acts, self.num_groups)


class Counts:
    """Estimates of the acts' shares, with the doubt from some other draws of the acts."""

    def __init__(self, utterances: Utterances, drawn: Iterable[Acts] = ()) -> None:
        self.utterances = utterances
        self.moves = utterances.moves(utterances.acts)
        others = [utterances.moves(acts) for acts in drawn] or [self.moves]
        self._drawn = sparse.hstack(others, format="csr")

    def overall(self) -> Estimates:
        """Return each act's share of each group's utterances."""
        return self._estimate(self.utterances.rows, self._drawn.sum(axis=0))

    def after_each_act(self) -> Iterator[tuple[int, Estimates]]:
        """Yield each act, or the start, with the shares among the utterances that follow it."""
        before = self.utterances.before(self.utterances.acts)
        for act in np.unique(before).tolist():
            drawn = self._drawn[[act]].toarray()
            yield act, self._estimate(self.utterances.rows[before == act], drawn)

    def _estimate(self, rows: Int[np.ndarray, " some"], drawn: np.ndarray) -> Estimates:
        estimates = estimate(self.utterances.cells(rows))
        counts = drawn.reshape(-1, *estimates.shares.shape)
        sizes = counts.sum(axis=2, keepdims=True)
        doubt = np.where(sizes > 0, counts / np.maximum(sizes, 1) - estimates.shares, 0)
        return replace(estimates, doubt=doubt)


def by_position(utterances: Utterances) -> Float[np.ndarray, "group part act"]:
    """Cut each dialogue into equal parts, and count the acts in each."""
    rows, dialogues = utterances.rows, utterances.dialogues[utterances.rows]
    lengths = np.bincount(utterances.dialogues)[dialogues]
    num_parts = int(np.clip(np.median(lengths) // 2, 2, MAX_PARTS))
    places = rows - np.flatnonzero(utterances.starts)[dialogues]
    parts = ((places + 0.5) / lengths * num_parts).astype(int)
    shape = (utterances.num_groups, num_parts, utterances.num_acts)
    cells = np.ravel_multi_index((utterances.groups[rows], parts, utterances.acts[rows]), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float)
