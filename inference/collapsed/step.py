"""The collapsed sampler's step, and the compiled loop that takes many of them in one call."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, UInt

from dialact.inference.collapsed.conditionals import (
    Hyperparameters,
    by_metropolis,
    log_partition_prior,
    metropolis_steps,
    resample_franchise,
)
from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.moves.proposal import Chances, Proposals
from dialact.inference.collapsed.moves.split_merge import split_and_merge
from dialact.inference.collapsed.partition import Index, Partition
from dialact.inference.collapsed.sweep import Prior, sweep
from dialact.inference.hyperparameters import Hyperparameter, sample_smoothing
from dialact.inference.streams import split
from dialact.inference.word_rows import WordRows
from dialact.inference.xla import at, put, repeat, repeat_while, routine, sequential_jit
from dialact.models.emission import paper_count, urn_count
from dialact.models.errors import InputError
from dialact.models.model import Model

MOST_STEPS = 64
"""How many steps one call can take."""

MOST_LABELS = 2**18
"""How many labels it can hold from the steps before its last."""


class Plan(NamedTuple):
    """What a call is to do.

    Attributes
    ----------
    keys, powers
        The randomness and the ζ of each step, of which the first `num_steps` are taken.
    reseats
        Whether a step has a sweep.
    least_clusters
        Return after a step that leaves fewer, so that the caller can give up slots.
    seating
        The prior over partitions, if it has no hyperparameters to resample.
    """

    keys: UInt[Array, "MOST_STEPS 2"]
    powers: Float[Array, " MOST_STEPS"]
    num_steps: Index
    reseats: Bool[Array, ""]
    proposals: Proposals
    least_clusters: Index
    seating: Any


class Position(NamedTuple):
    """How far the steps have come. A step is left unfinished if the last free slot is taken."""

    step: Index
    utterance: Index
    proposal: Index
    moved: Index
    tally: Int[Array, " 6"]


class Chain(NamedTuple):
    """All that a step changes."""

    partition: Partition
    smoothing: Hyperparameter
    hyperparameters: Hyperparameters
    position: Position


class Record(NamedTuple):
    """What is known after a step or, with a leading axis, after each of many."""

    sizes: Float[Array, "*step slot"]
    smoothing: Float[Array, "*step view"]
    values: dict[str, Float[Array, " *step"]]
    log_joint: Float[Array, " *step"]
    moved: Int[Array, " *step"]
    tally: Int[Array, "*step 6"]

    @classmethod
    def of(cls, chain: Chain, log_joint: Any) -> "Record":
        """Note a chain's state."""
        partition, smoothing, hyperparameters, position = chain
        values = {name: each.value for name, each in hyperparameters.items()}
        return cls(partition.sizes, smoothing.value, values, log_joint, *position[3:])

    @classmethod
    def blank(cls, chain: Chain) -> Any:
        """Return room for those of a call."""
        one = cls.of(chain, np.float64(0))
        return jax.tree.map(lambda like: np.zeros((MOST_STEPS, *like.shape), like.dtype), one)


_Progress = tuple[Chain, Record, Int[Array, " label"]]


class _Sampler(NamedTuple):
    """What the steps of a call share."""

    layout: Layout
    rows: WordRows
    plan: Plan
    form: Model | None
    exact: bool

    def seating(self, values: Hyperparameters, capacity: int) -> Any:
        if self.form is None:
            return self.plan.seating
        model = self.form.at(**{name: each.value for name, each in values.items()})
        try:
            return routine(lambda size: model.seating(size, capacity))(self.layout.num_utterances)
        except jax.errors.JAXTypeError as error:
            raise InputError(
                f"{type(model).__name__} has a hyperparameter with a prior, so JAX traces its "
                "seating rule. Write that with arithmetic and jax.numpy, and with no `if`."
            ) from error

    def keys(self, chain: Chain) -> UInt[Array, "5 2"]:
        return split(at(self.plan.keys, chain.position.step), 5)

    def prior(self, chain: Chain) -> Prior:
        pseudo_counts = routine(self.rows.pseudo_counts)(chain.smoothing.value)
        seating = self.seating(chain.hyperparameters, chain.partition.capacity)
        return Prior(seating, pseudo_counts, at(self.plan.powers, chain.position.step))

    def reseat(self, chain: Chain, prior: Prior) -> Chain:
        """Carry the sweep on, for as long as a slot is free."""
        layout, position, key = self.layout, chain.position, self.keys(chain)[0]
        first = jnp.where(self.plan.reseats, position.utterance, layout.num_utterances)
        counting = urn_count if self.exact else paper_count
        partition, utterance, moved = sweep(chain.partition, layout, prior, key, first, counting)
        position = position._replace(utterance=utterance, moved=position.moved + moved)
        return chain._replace(partition=partition, position=position)

    def split_and_merge(self, chain: Chain, prior: Prior) -> Chain:
        """Carry the proposals on, for as long as a slot is free."""
        proposals, position = self.plan.proposals, chain.position
        chances = Chances.drawn(self.keys(chain)[1], proposals)
        partition, proposal, tally = split_and_merge(
            chain.partition, self.layout, prior, chances, position.proposal, proposals.number
        )
        position = position._replace(proposal=proposal, tally=position.tally + tally)
        return chain._replace(partition=partition, position=position)

    def resample(self, chain: Chain) -> Chain:
        """Draw the hyperparameters, and the global weights of an HDP-HMM."""
        (partition, smoothing, values, position), keys = chain, self.keys(chain)
        seating_at = partial(self.seating, capacity=partition.capacity)
        if self.exact:
            power = at(self.plan.powers, position.step)
            smoothing = sample_smoothing(keys[2], smoothing, self.rows, partition.words, power)
        if self.form and (names := by_metropolis(self.form)):
            key = keys[4] if self.form.sequential else keys[3]
            values = metropolis_steps(key, values, names, seating_at, partition)
        if self.form and self.form.sequential:
            values, weights = resample_franchise(keys[3], values, seating_at(values), partition)
            partition = partition._replace(weights=weights)
        return Chain(partition, smoothing, values, position)

    def record(self, chain: Chain) -> Record:
        """Note the state. The log joint is log p(z) + ζ log p(x | z)."""
        partition, smoothing, values, position = chain
        of_words = self.rows.log_likelihood(partition.words, smoothing.value).sum()
        log_joint = log_partition_prior(self.seating(values, partition.capacity), partition)
        return Record.of(chain, log_joint + at(self.plan.powers, position.step) * of_words)


@partial(sequential_jit, static_argnames=("form", "exact"), updates=True)
def take_steps(
    chain: Chain,
    records: Record,
    layout: Layout,
    rows: WordRows,
    plan: Plan,
    *,
    form: Model | None,
    exact: bool,
) -> _Progress:
    """Take the planned steps, or as many as can be before the slots must change.

    Each fills its row of `records`, and their labels are returned end to end. `form` is the model
    without its values, if the prior over partitions has any to resample.
    """
    sampler = _Sampler(layout, rows, plan, form, exact)

    def finish(_: Index, state: _Progress) -> _Progress:
        chain, step = routine(sampler.resample)(state[0]), state[0].position.step
        record = routine(sampler.record)(chain)
        records = jax.tree.map(lambda rows, row: put(rows, (step,), row), state[1], record)
        position = jax.tree.map(jnp.zeros_like, chain.position)._replace(step=step + 1)
        place = step * layout.num_utterances
        labels = lax.dynamic_update_slice_in_dim(state[2], chain.partition.labels, place, 0)
        return chain._replace(position=position), records, labels

    def step(state: _Progress) -> _Progress:
        prior = sampler.prior(state[0])
        chain = sampler.reseat(state[0], prior)
        chain = sampler.split_and_merge(chain, prior) if exact else chain
        is_done = chain.position.utterance == layout.num_utterances
        is_done &= chain.position.proposal == plan.proposals.number
        # A loop of no or one step, since XLA copies the operands of a conditional.
        return repeat(0, jnp.int32(is_done), finish, (chain, *state[1:]))

    def goes_on(state: _Progress) -> Bool[Array, ""]:
        partition, done = state[0].partition, state[0].position.step
        fits = (partition.num_clusters >= plan.least_clusters) | (done == chain.position.step)
        return (done < plan.num_steps) & partition.has_room & fits

    labels = jnp.zeros(MOST_LABELS + len(chain.partition.labels), jnp.int32)
    return repeat_while(goes_on, step, (chain, records, labels))
