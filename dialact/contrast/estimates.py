"""Each group's share of each act, and how much it would vary between sets of dialogues."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

ByGroup: TypeAlias = Float[np.ndarray, "group act"]

_TINY = 1e-300


class Cells(NamedTuple):
    """The utterances of one dialogue in one group: how many, and their total for each act."""

    dialogues: Int[np.ndarray, " cell"]
    groups: Int[np.ndarray, " cell"]
    sizes: Int[np.ndarray, " cell"]
    totals: Float[np.ndarray, "cell act"]
    num_groups: int

    @classmethod
    def of(
        cls,
        dialogues: Int[np.ndarray, " row"],
        groups: Int[np.ndarray, " row"],
        values: Float[np.ndarray, "row act"] | sparse.csr_array,
        num_groups: int,
    ) -> Self:
        """Add up the rows' values, which are one-hot where their acts are known."""
        keys, cells = np.unique(dialogues.astype(np.int64) * num_groups + groups, False, True)
        totals = one_hot(cells, len(keys)).T @ values
        totals = totals.toarray() if sparse.issparse(totals) else totals
        return cls(keys // num_groups, keys % num_groups, np.bincount(cells), totals, num_groups)

    def by_group(self, values: Float[np.ndarray, "cell *act"]) -> Float[np.ndarray, "group *act"]:
        """Sum over each group's cells."""
        return np.asarray(one_hot(self.groups, self.num_groups).T @ values)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Shares, with all that their intervals need.

    Attributes
    ----------
    sizes
        The number of independent utterances that would give each share as precisely. It is 0 for
        a group with fewer than two dialogues.
    freedom
        The degrees of freedom of each share's variance.
    correlations
        Between two groups' shares of an act. They are 0 unless the groups share dialogues.
    doubt
        How far the shares move in each draw of the utterances' acts.
    """

    shares: ByGroup
    sizes: ByGroup
    freedom: ByGroup
    correlations: Float[np.ndarray, "group group act"]
    doubt: Float[np.ndarray, "draw group act"] = field(default_factory=lambda: np.zeros((1, 1, 1)))


class Jackknife(NamedTuple):
    """Ratios of totals to sizes, and their variation as each dialogue is left out in turn."""

    shares: ByGroup
    variances: ByGroup
    freedom: Float[np.ndarray, " group"]
    correlations: Float[np.ndarray, "group group act"]


def one_hot(codes: Int[np.ndarray, " row"], width: int) -> sparse.csr_array:
    """Return a row for each code, with 1 in its column."""
    contents = np.ones(len(codes)), codes, np.arange(len(codes) + 1)
    return sparse.csr_array(contents, shape=(len(codes), width))


def jackknife(cells: Cells) -> Jackknife:
    """Leaving out dialogue d moves a share p by (p n_d - y_d) / (N - n_d).

    The variance is (D - 1) / D of the sum of those moves squared. A few long dialogues tell less
    of it than many equal ones, so the freedom is Kish's effective number, (Σn)² / Σn², less one.
    """
    sizes, counts = cells.by_group(cells.sizes), cells.by_group(np.ones(len(cells.sizes)))
    shares = cells.by_group(cells.totals) / np.maximum(sizes, 1)[:, None]
    moves = shares[cells.groups] * cells.sizes[:, None] - cells.totals
    moves /= np.maximum(sizes[cells.groups] - cells.sizes, 1)[:, None]
    squares = cells.by_group(moves**2)
    effective = sizes**2 / np.maximum(cells.by_group(cells.sizes**2.0), 1)
    return Jackknife(
        shares,
        squares * (1 - 1 / np.maximum(counts, 1))[:, None],
        np.where(counts > 1, np.maximum(effective - 1, 1), 0),
        _correlations(cells, moves / np.sqrt(squares + _TINY)[cells.groups]),
    )


def _correlations(
    cells: Cells, moves: Float[np.ndarray, "cell act"]
) -> Float[np.ndarray, "group group act"]:
    """Sum the products of two groups' standardised moves over the dialogues that are in both."""
    shared = np.flatnonzero(np.bincount(cells.dialogues)[cells.dialogues] > 1)
    dialogues, places = np.unique(cells.dialogues[shared], return_inverse=True)
    table = np.zeros((moves.shape[1], cells.num_groups, len(dialogues)))
    table[:, cells.groups[shared], places] = moves[shared].T
    return np.asarray(np.moveaxis(table @ table.transpose(0, 2, 1), 0, 2))


def likeness_within_dialogues(cells: Cells, shares: ByGroup) -> Float[np.ndarray, " act"]:
    """Estimate each act's intraclass correlation ρ, over all groups.

    A dialogue's count has the variance n p (1 - p) (1 + (n - 1) ρ).
    """
    sizes, shares = cells.sizes[:, None].astype(float), shares[cells.groups]
    others = 1 - sizes / cells.by_group(cells.sizes)[cells.groups, None]
    binomial = (others > 0) * sizes * shares * (1 - shares)
    excess = (cells.totals - sizes * shares) ** 2 / np.maximum(others, 1e-9) - binomial
    return np.asarray(np.clip(excess.sum(0) / ((binomial * (sizes - 1)).sum(0) + 1e-12), 0, 1))


def estimate(cells: Cells) -> Estimates:
    """Estimate shares from counts.

    A small group's own variance is too low whenever it lacks the few dialogues in which an act
    bunches, and then its share is low too. So its effective size is never more than the bunching
    in all groups together allows.
    """
    shares, variances, freedom, correlations = jackknife(cells)
    sizes = cells.by_group(cells.sizes)[:, None]
    lengths = cells.by_group(cells.sizes**2.0)[:, None] / np.maximum(sizes, 1)
    pooled = sizes / (1 + np.maximum(lengths - 1, 0) * likeness_within_dialogues(cells, shares))
    own = np.divide(shares * (1 - shares), variances, out=pooled.copy(), where=variances > 1e-20)
    freedom = np.broadcast_to(freedom[:, None], shares.shape)
    return Estimates(shares, np.minimum(own, pooled) * (freedom > 0), freedom, correlations)
