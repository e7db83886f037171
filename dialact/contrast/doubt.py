"""Other acts that the utterances might have, for the intervals to allow for."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Int

from dialact.evaluation.metrics import contingency
from dialact.pipeline.view import FitView
from dialact.pipeline.votes import NUM_DRAWS, chosen_draws


def drawn_acts(fit: FitView) -> Iterator[Int[np.ndarray, " utterance"]]:
    """Yield each utterance's act in some draws, in dialogue order."""
    acts = fit.corpus.in_dialogue_order(fit.labels)
    if not fit.taught:
        yield from (acts_in_draw(draw, acts) for draw in chosen_draws(fit))
        return
    rng = np.random.default_rng(0)
    cumulative = fit.corpus.in_dialogue_order(fit.probabilities).cumsum(axis=1)
    for _ in range(NUM_DRAWS):
        drawn = (cumulative <= rng.random((len(acts), 1), np.float32)).sum(axis=1)
        yield np.where(drawn < fit.num_acts, drawn, acts)


def acts_in_draw(
    draw: Int[np.ndarray, " utterance"], acts: Int[np.ndarray, " utterance"]
) -> Int[np.ndarray, " utterance"]:
    """Give each utterance the commonest act of its cluster, unless it is where its own act is.

    A draw that has two acts in one cluster says nothing of which of them an utterance has.
    """
    table = contingency(draw, acts)
    return np.where(table.argmax(axis=0)[acts] == draw, acts, table.argmax(axis=1)[draw])
