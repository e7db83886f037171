"""What a contrast found, as its figures and its page read it."""

from dataclasses import dataclass

import pandas as pd

from dialact.pipeline.view import FitView


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The tables of a contrast. Shares run from 0 to 1, and every interval is a 95% one.

    Attributes
    ----------
    by, ordered
        What the groups go by, and whether they are periods.
    groups
        ``group``, with its ``dialogues``, ``utterances`` and ``audited`` rows.
    shares
        ``act``, ``group``, ``share``, ``low`` and ``high``. With an audit, the acts are its labels.
    differences
        ``act``, ``group``, ``versus``, ``difference`` (the first group's share less the other's),
        ``low``, ``high`` and ``notable``: whether it is more than chance, allowing for the number
        of comparisons.
    transitions
        The same for the share of ``next`` among the utterances that follow ``act``, which is
        ``(start)`` for a dialogue's first. ``group_share`` and ``versus_share`` are the two shares.
    positions
        ``act``, ``group``, ``position`` (the middle of a part of the dialogue, from 0 to 1), and
        the act's ``share`` of the group's utterances there.
    examples
        Utterances behind the notable differences: ``act``, ``next`` (empty but for a transition),
        ``group``, ``row``, ``dialogue``, the text ``before``, ``speaker`` and ``text``.
    notes
        What was left out or assumed.
    """

    fit: FitView
    by: str
    ordered: bool
    groups: pd.DataFrame
    shares: pd.DataFrame
    differences: pd.DataFrame
    transitions: pd.DataFrame
    positions: pd.DataFrame
    examples: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def audited(self) -> int:
        """How many audited labels corrected the shares."""
        return int(self.groups["audited"].sum())

    @property
    def describes(self) -> str:
        """Whose acts these are, in a sentence or two."""
        if not self.audited:
            return (
                "This describes the model's acts, with no audit. Its mistakes can shrink, hide or "
                "invent a difference in what a person would label."
            )
        return (
            f"The shares are corrected by an audit of {self.audited:,} random rows, so they "
            "estimate your own labels. Transitions and positions describe the model's acts."
        )

    def title_of(self, act: str) -> str:
        """Return an act of the shares with its suggested name, or an audit's label as it is."""
        return act if self.audited else self.fit.acts[self.fit.names.index(act)].title

    def model_title(self, act: str) -> str:
        """Return a short title for an act of the transitions or the positions."""
        names = self.fit.names
        return self.fit.acts[names.index(act)].short_title if act in names else act


def largest_first(table: pd.DataFrame) -> pd.DataFrame:
    """Return the notable rows of differences or transitions, the surely largest first."""
    notable = table[table["notable"]]
    return notable.iloc[(-notable[["low", "high"]].abs().min(axis=1)).argsort(kind="stable")]


def higher_first(table: pd.DataFrame) -> pd.DataFrame:
    """Turn each row so that its ``group`` is the one with the larger share."""
    swaps = {"group": "versus", "low": "high", "group_share": "versus_share"}
    turned = table.rename(columns=swaps | {b: a for a, b in swaps.items()})
    turned[["difference", "low", "high"]] *= -1
    return pd.concat([table[table["difference"] >= 0], turned[table["difference"] < 0]]).loc[
        table.index
    ]
