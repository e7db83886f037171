"""The uncollapsed sampler of Crook, Granell and Pulman (2009), section 3.3."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit

from dialact.inference.crook.moves import (
    Customers,
    Schedule,
    Tables,
    move_customers,
    open_table,
    seated_log_likelihood,
    updated_dishes,
)
from dialact.inference.kernel import Info, Snapshot
from dialact.inference.xla import bucket, on_cpu, padded
from dialact.models.data import FREE, Dialogues
from dialact.models.dishes import CrookModel, new_dish_log_marginal
from dialact.models.errors import InputError
from dialact.models.gamma import log_dirichlet_variates
from dialact.models.priors.dirichlet_process import DirichletProcess

BLOCK = 4096
"""Random numbers are drawn for this many moves at a time."""


class CrookState(NamedTuple):
    """The tables, the moves made so far, and how many of the latest were returns."""

    tables: Tables
    num_moves: int
    num_returns: int


def offer_new_table(
    rng: np.random.Generator,
    model: CrookModel,
    word_counts: Int[np.ndarray, " word"],
    log_marginal: float,
    log_occupied: float,
) -> Float[np.ndarray, " word"] | None:
    """Return the dish of a new table, or None if the customer turns the offer down.

    The paper draws φ ~ G0 at every move, and opens a table with probability αL / (αL + A), where
    L = p(x | φ) and A is the weight of the occupied tables. Nearly all those dishes are thrown
    away. Since G0(φ) L = p(x) p(φ | x), the same tables and dishes result from making an offer
    with probability α p(x) / A, drawing φ ~ p(φ | x), and accepting with A / (αL + A). Where
    α p(x) exceeds A, the offer is certain and the paper's own step is taken.
    """
    log_concentration = np.log(model.concentration)
    thinned = log_concentration + log_marginal <= log_occupied
    log_dish = log_dirichlet_variates(rng, model.smoothing + thinned * word_counts)
    log_odds = log_concentration + word_counts @ log_dish - log_occupied
    return log_dish if rng.random() < expit(-log_odds if thinned else log_odds) else None


class CrookSampler:
    """Gibbs moves of random customers among explicit dishes, with the dish update.

    A sweep is as many moves as there are utterances. Once the stopping rule is met, further
    sweeps change nothing. The dish update is not a Gibbs step, so the draws are no posterior.
    """

    def __init__(self, model: CrookModel, data: Dialogues) -> None:
        if np.any(data.pins != FREE):
            raise InputError("The crook model cannot pin known labels; use acts, hdp-hmm or dpmm.")
        self.model, self.data = model, data
        self._restaurant = DirichletProcess(concentration=model.concentration)
        self.log_marginals = new_dish_log_marginal(data, model.smoothing)
        owners = data.token_utterances
        num_tokens = bucket(len(owners), 1024)
        customers = Customers(
            tokens=_slots(data.tokens, num_tokens),
            offsets=_slots(data.offsets, bucket(data.num_utterances, 512) + 1),
            owners=_slots(owners, num_tokens),
            shares=_slots(1 / data.lengths[owners], num_tokens),
        )
        self.customers = on_cpu(customers)

    def init(self, rng: np.random.Generator, chain: int) -> CrookState:
        """Seat everyone by the prior, and draw each table's dish from G0."""
        labels = self._restaurant.draw_partition(rng, self.data)
        prior = np.full(self.data.num_words, self.model.smoothing)
        log_dishes = np.stack(
            [log_dirichlet_variates(rng, prior) for _ in range(labels.max() + 1)], 1
        )
        return CrookState(self._lay_out(labels, log_dishes), 0, 0)

    def step(
        self, rng: np.random.Generator, state: CrookState, sweep: int
    ) -> tuple[CrookState, Info]:
        """Run one sweep."""
        state = self.advance(rng, state, self.data.num_utterances)
        return state, {
            "log_joint": self._log_joint(state),
            "num_moves": state.num_moves,
            "stopped": float(self.has_stopped(state)),
        }

    def advance(self, rng: np.random.Generator, state: CrookState, num_moves: int) -> CrookState:
        """Make this many more moves (the paper's epochs), or fewer if the stopping rule is met."""
        model, goal = self.model, state.num_moves + num_moves
        interval = model.moves_per_update or self.data.num_utterances
        while state.num_moves < goal and not self.has_stopped(state):
            block = min(BLOCK, goal - state.num_moves, interval - state.num_moves % interval)
            state = self._move_block(rng, state, block)
            if state.num_moves % interval == 0:
                log_dishes = updated_dishes(
                    state.tables, self.customers, model.learning_rate, model.renormalise
                )
                state = state._replace(tables=state.tables._replace(log_dishes=log_dishes))
        return state

    def has_stopped(self, state: CrookState) -> bool:
        """Apply the stopping rule: n customers in a row went back to the table they came from."""
        return state.num_returns >= self.model.num_returns

    def labels(self, state: CrookState) -> Int[np.ndarray, " utterance"]:
        """Return each utterance's table."""
        return np.array(state.tables.labels)[: self.data.num_utterances]

    def snapshot(self, state: CrookState) -> Snapshot:
        """Return the state as plain arrays."""
        return {
            "labels": self.labels(state),
            "log_dishes": np.array(state.tables.log_dishes)[: self.data.num_words],
            "progress": np.array([state.num_moves, state.num_returns]),
        }

    def restore(self, snapshot: Snapshot) -> CrookState:
        """Rebuild the state that `snapshot` was taken from."""
        tables = self._lay_out(snapshot["labels"], snapshot["log_dishes"])
        return CrookState(tables, *snapshot["progress"].tolist())

    def _move_block(self, rng: np.random.Generator, state: CrookState, block: int) -> CrookState:
        chosen = rng.integers(self.data.num_utterances, size=block, dtype=np.int32)
        log_weights = np.log(self.model.concentration) + self.log_marginals[chosen]
        schedule = Schedule(
            customers=_slots(chosen, BLOCK),
            uniforms=_slots(rng.random(block, np.float32), BLOCK),
            thresholds=_slots(log_weights + rng.standard_exponential(block), BLOCK),
        )
        done, enough = 0, self.model.num_returns
        words = (self.customers.tokens, self.customers.offsets)
        tables, returns = state.tables, state.num_returns
        while done < block and returns < enough:
            limits = _slots(np.array([done, block, returns, enough]), 4)
            labels, sizes, progress = move_customers(tables, *words, schedule, limits)
            tables = Tables(labels, sizes, tables.log_dishes)
            done, returns = int(progress.move), int(progress.returns)
            if progress.offered:
                customer = int(chosen[done - 1])
                log_dish = self._offer(rng, customer, float(progress.log_occupied))
                if log_dish is not None:
                    tables, returns = self._open(tables, customer, log_dish), 0
        return CrookState(tables, state.num_moves + done, returns)

    def _offer(
        self, rng: np.random.Generator, customer: int, log_occupied: float
    ) -> Float[np.ndarray, " word"] | None:
        data = self.data
        words = data.tokens[data.offsets[customer] : data.offsets[customer + 1]]
        counts = np.bincount(words, minlength=data.num_words)
        return offer_new_table(rng, self.model, counts, self.log_marginals[customer], log_occupied)

    def _open(self, tables: Tables, customer: int, log_dish: Float[np.ndarray, " word"]) -> Tables:
        if np.all(np.array(tables.sizes)):
            # One table more than the capacity doubles it.
            labels = np.array(tables.labels)[: self.data.num_utterances]
            tables = self._lay_out(labels, np.pad(tables.log_dishes, [(0, 0), (0, 1)]))
        log_dish = _slots(log_dish, len(tables.log_dishes))
        opened: Tables = open_table(tables, customer, log_dish)
        return opened

    def _lay_out(
        self, labels: Int[np.ndarray, " utterance"], log_dishes: Float[np.ndarray, "word table"]
    ) -> Tables:
        capacity = bucket(log_dishes.shape[1], 64)
        dishes = padded(log_dishes.T, capacity).T
        sizes = np.bincount(labels).astype(float)
        tables: Tables = on_cpu(
            Tables(
                _slots(labels, len(self.customers.offsets) - 1),
                _slots(sizes, capacity),
                _slots(dishes, bucket(self.data.num_words, 64)),
            )
        )
        return tables

    def _log_joint(self, state: CrookState) -> float:
        """Return log p(z) + log p(x | z, φ)."""
        sizes = np.bincount(self.labels(state))
        seating = self._restaurant.seating(self.data.num_utterances, len(sizes))
        return float(seating.log_probability(sizes)) + float(
            seated_log_likelihood(state.tables, self.customers)
        )


def _slots(values: np.ndarray, size: int) -> Any:
    """Return values as the compiled code takes them: in 32 bits, and padded with zeros."""
    return padded(values.astype(np.float32 if values.dtype.kind == "f" else np.int32), size)
