"""Which rows resemble the examples enough to take a taught label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from dialact.teaching.profiles import Profiles
from dialact.teaching.regression import Regression, take

WEIGHTS = {"words": 2.0, "cues": 1.0, "draws": 0.5}
"""Resemblance is of the utterance itself, whatever its surroundings."""

LEAST, MOST = 0.45, 0.75
"""No label takes a row of less resemblance than the first, and none asks more than the second."""

NARROW_RANK = 0.65
"""Examples from all over the corpus have a mean rank of about a half among its resemblances."""

COVERED = 0.8
"""Examples are also from all over the corpus if half of it resembles them this much."""

APPLIES = (0.3, 0.85), (0.1, 1.0)
"""Between these resemblances, the chance that a taught label applies rises between these."""

_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Reach:
    """How far each label extends from its examples.

    A row's *resemblance* is a regression on the constant 1: near 1 among the examples, and 0 far
    from them all. Where the examples resemble each other more than they do the corpus, the user
    is picking out particular acts, and a label asks of a row what most of its own examples have.

    Attributes
    ----------
    thresholds
        The resemblance that a row needs to take each label.
    is_narrow
        Whether the examples are of particular acts, and not from all over the corpus.
    """

    resemblance: Regression
    thresholds: Float[np.ndarray, " label"]
    is_narrow: bool

    @classmethod
    def of(
        cls,
        corpus: Profiles,
        rows: Int[np.ndarray, " example"],
        labels: Int[np.ndarray, " example"],
    ) -> Self:
        """Measure the reach of the examples in these rows of a corpus."""
        corpus = {name: corpus[name] for name in WEIGHTS}
        resemblance = Regression.of(take(corpus, rows), np.ones((len(rows), 1), "f4"), WEIGHTS)
        own = resemblance.held_out[:, 0]
        sample = np.random.default_rng(0).permutation(corpus["words"].shape[0])[:_SAMPLE]
        usual = np.sort(resemblance(take(corpus, sample))[:, 0])
        rank = np.searchsorted(usual, own).mean() / len(usual)
        if rank < NARROW_RANK or np.median(usual) > COVERED:
            return cls(resemblance, np.full(labels.max() + 1, LEAST), is_narrow=False)
        quartiles = pd.Series(own).groupby(labels).quantile(0.25).to_numpy()
        return cls(resemblance, np.clip(quartiles, LEAST, MOST), is_narrow=True)

    def judge(
        self,
        profiles: Profiles,
        labels: Int[np.ndarray, " row"],
        has_examples: Bool[np.ndarray, " row"],
    ) -> tuple[Bool[np.ndarray, " row"], Float[np.ndarray, " row"]]:
        """Tell whether each row's label reaches it, and how likely that any taught one applies.

        A row whose discovered act `has_examples` in it is easier to reach than one of another.
        """
        resemblance = self.resemblance(profiles)[:, 0]
        needed = np.where(has_examples, self.thresholds[labels], MOST)
        return resemblance >= needed, np.interp(resemblance, *APPLIES).astype(np.float32)
