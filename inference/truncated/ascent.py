"""Coordinate ascent from one start, with merges and splits between its rounds."""

from collections.abc import Sequence

import numpy as np

from dialact.inference.truncated import mean_field
from dialact.inference.truncated.mean_field import Factors
from dialact.inference.truncated.moves import Move, apply_moves, propose_merges, propose_splits
from dialact.inference.truncated.target import TruncatedModel

ROUGH = 1e-3
"""Between rounds of moves, stop at this gain in the bound: nats for each utterance."""

FINE = 1e-5
"""The same at the end."""

ROUND_ITERATIONS = 8
"""The most iterations between two rounds of moves."""

TRIAL_ITERATIONS = 3
"""The iterations in which a proposal must overtake the bound."""


class Ascent:
    """The best factors so far, and the bound after each step that was kept.

    Parameters
    ----------
    target, start
        What to fit, and from where.
    max_iterations
        The most passes over the data, those of rejected proposals included.
    """

    def __init__(self, target: TruncatedModel, start: Factors, max_iterations: int) -> None:
        self.target, self.q = target, start
        self.bounds: list[float] = []
        self._iterations_left = max_iterations

    def search(self, rng: np.random.Generator) -> None:
        """Alternate iterations with merges and splits, until neither helps twice running."""
        failures = 0
        while failures < 2 and self._iterations_left > 0:
            self.settle(ROUGH, ROUND_ITERATIONS)
            before = self.q.bound
            parameters = mean_field.expected_log_parameters(self.target, self.q)
            marginals = self.target.sharded.marginals(parameters)
            merges = propose_merges(self.target, self.q, marginals)
            splits = propose_splits(rng, self.target, self.q, marginals)
            merged = {state for move in self._attempt(merges) for state in move[:2]}
            self._attempt([move for move in splits if move.source not in merged])
            gain = (self.q.bound - before) / self.target.data.num_utterances
            failures = 0 if gain > ROUGH else failures + 1

    def settle(self, tolerance: float, max_iterations: int) -> bool:
        """Iterate until the gain for each utterance is below `tolerance`. Return whether it was."""
        for _ in range(min(max_iterations, self._iterations_left)):
            before = self.q.bound
            self._keep(self._sorted(self._iterate(self.q)))
            if self.q.bound - before < tolerance * self.target.data.num_utterances:
                return True
        return False

    def _attempt(self, moves: Sequence[Move]) -> list[Move]:
        """Try the moves at once, and failing that the better half. Return those that were made."""
        if not moves:
            return []
        trial = apply_moves(self.q, moves)
        for _ in range(min(TRIAL_ITERATIONS, self._iterations_left)):
            trial = self._iterate(trial)
            if trial.bound > self.q.bound:
                self._keep(trial)
                return list(moves)
        return self._attempt(moves[: len(moves) // 2])

    def _iterate(self, q: Factors) -> Factors:
        self._iterations_left -= 1
        return mean_field.iterate(self.target, q)

    def _keep(self, q: Factors) -> None:
        self.q = q
        self.bounds.append(q.bound)

    def _sorted(self, q: Factors) -> Factors:
        """Put the largest states on the first sticks, where that raises the bound."""
        ordered = mean_field.reorder(q, np.argsort(-q.tables, kind="stable"))
        gain = mean_field.allocation_bound(ordered)
        gain -= mean_field.allocation_bound(q)
        return ordered._replace(bound=q.bound + gain) if gain > 0 else q
