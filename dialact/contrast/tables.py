"""The estimates as tables, with the differences that are notable."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from dialact.contrast.counting import Counts
from dialact.contrast.estimates import Estimates
from dialact.contrast.intervals import Differences, differences, share_limits

SHARES_ALPHA, MOVES_ALPHA = 0.03, 0.01
"""The chances of any false alarm among the shares, and among the moves. Together they stay under
5% with room to spare, since the tests are approximate."""

MIN_MOVES = 10
"""A move that two groups make fewer times between them is not tested, and so costs no power."""

START = "(start)"


def share_table(estimates: Estimates, acts: Sequence[str], groups: Sequence[str]) -> pd.DataFrame:
    """Return a row for each act and group."""
    index = pd.MultiIndex.from_product([acts, groups], names=["act", "group"])
    columns = zip(
        ("share", "low", "high"), (estimates.shares, *share_limits(estimates)), strict=True
    )
    return pd.DataFrame({name: values.T.ravel() for name, values in columns}, index).reset_index()


def difference_table(
    estimates: Estimates, acts: Sequence[str], groups: Sequence[str]
) -> pd.DataFrame:
    """Return a row for each act and pair of groups, with Bonferroni's allowance for all."""
    pairs = np.array(np.triu_indices(len(groups), 1))
    tested = (estimates.sizes[pairs] > 0).all(axis=0) & (estimates.shares[pairs].sum(axis=0) > 0)
    found = differences(estimates, pairs, SHARES_ALPHA / max(tested.sum(), 1))
    act, pair = np.nonzero(np.ones(tested.T.shape))
    return pd.DataFrame({"act": _named(acts, act), **_columns(found, pairs, groups, pair, act)})


def transition_table(counts: Counts, acts: Sequence[str], groups: Sequence[str]) -> pd.DataFrame:
    """Return a row for each move and pair of groups that both reach its first act."""
    pairs = np.array(np.triu_indices(len(groups), 1))
    moves = counts.moves.toarray().reshape(len(acts) + 1, len(groups), len(acts))

    def made(act: int) -> Float[np.ndarray, "pair act"]:
        both = moves[act][pairs]
        return np.asarray(both.sum(axis=0) * both.any(axis=2).all(axis=0)[:, None])

    num_tested = sum(int((made(act) >= MIN_MOVES).sum()) for act in range(len(moves)))
    tables = []
    for act, estimates in counts.after_each_act():
        found = differences(estimates, pairs, MOVES_ALPHA / max(num_tested, 1))
        found = found._replace(notable=found.notable & (made(act) >= MIN_MOVES))
        following, pair = np.nonzero(made(act).T)
        columns = {
            "act": _named([*acts, START], np.full(len(pair), act)),
            "next": _named(acts, following),
            **_columns(found, pairs, groups, pair, following),
            "group_share": estimates.shares[pairs[0, pair], following],
            "versus_share": estimates.shares[pairs[1, pair], following],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def position_table(
    counts: Float[np.ndarray, "group part act"], acts: Sequence[str], groups: Sequence[str]
) -> pd.DataFrame:
    """Return each act's share of a group's utterances in each part of the dialogues."""
    sizes = counts.sum(axis=2, keepdims=True)
    shares = counts / np.where(sizes > 0, sizes, np.nan)
    middles = (np.arange(counts.shape[1]) + 0.5) / counts.shape[1]
    index = pd.MultiIndex.from_product([acts, groups, middles], names=["act", "group", "position"])
    return pd.DataFrame({"share": shares.transpose(2, 0, 1).ravel()}, index).reset_index()


def _columns(
    found: Differences,
    pairs: Int[np.ndarray, "2 pair"],
    groups: Sequence[str],
    pair: Int[np.ndarray, " row"],
    act: Int[np.ndarray, " row"],
) -> dict[str, np.ndarray]:
    names = ("difference", "low", "high", "notable")
    return {
        "group": _named(groups, pairs[0, pair]),
        "versus": _named(groups, pairs[1, pair]),
        **{name: values[pair, act] for name, values in zip(names, found, strict=True)},
    }


def _named(names: Sequence[str], codes: Int[np.ndarray, " row"]) -> np.ndarray:
    return np.take(np.array(names, object), codes)
