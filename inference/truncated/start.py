"""Where a truncated method starts: at the end of a short, annealed run of the collapsed sampler.

With explicit word probabilities, a cluster hardly ever opens or closes. A start that has been
through annealing and split-merge moves keeps that from passing for an effect of the truncation.
It does not depend on the level, so levels that are ample give the same answer.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Bool, Int

from dialact.inference.annealing import annealing_sweeps
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.hmm.parameters import Counts, pinned_states
from dialact.inference.truncated.mean_field import Factors
from dialact.inference.truncated.moves import merge_gains
from dialact.inference.truncated.target import StickModel, TruncatedModel
from dialact.models.counts import relabel_by_size
from dialact.models.data import Dialogues
from dialact.models.model import Model

MAX_UTTERANCES = 20_000
"""A larger corpus starts from a sample of about this size."""


class Start(NamedTuple):
    """A partition of some or all of the dialogues, and the hyperparameters that go with it."""

    sample: Dialogues
    labels: Int[np.ndarray, " utterance"]
    traces: dict[str, float]


Starts: TypeAlias = Sequence[Start] | int
"""A start for each chain, or else the number of sweeps in which to find one."""

DEFAULT_SWEEPS = 120


def find_start(
    rng: np.random.Generator, model: Model, data: Dialogues, chain: int, num_sweeps: int
) -> Start:
    """Run the collapsed sampler from the start of chain number `chain`."""
    sample = data if data.num_utterances <= MAX_UTTERANCES else data.select(_sample(rng, data))
    kernel = CollapsedGibbs(model, sample, annealing=annealing_sweeps(num_sweeps, num_sweeps))
    state = kernel.run(rng, kernel.init(rng, chain), num_sweeps)
    return Start(sample, relabel_by_size(kernel.labels(state)), state.model.traces())


def start_of(
    rng: np.random.Generator, target: TruncatedModel, chain: int, starts: Starts
) -> Factors:
    """Return the first factors of a chain or restart, finding its start if none is given."""
    if isinstance(starts, int):
        return starting_factors(target, find_start(rng, target.model, target.data, chain, starts))
    return starting_factors(target, starts[chain])


def starting_factors(target: TruncatedModel, start: Start) -> Factors:
    """Fit a start into the target's sticks, and scale its counts up to the whole corpus."""
    hyper, labels = target.at_traces(start.traces), start.labels
    while (excess := int(labels.max()) + 1 - target.truncation) > 0:
        labels = _merged(target, hyper, start.sample, labels, -(-excess // 2))
    scale = target.data.num_utterances / start.sample.num_utterances
    counts = Counts.of(hyper, start.sample, labels, target.truncation)
    counts = Counts(*(scale * part for part in counts))
    return Factors(
        counts, estimated_tables(hyper, counts), hyper, pinned_states(start.sample, labels)
    )


def _sample(rng: np.random.Generator, data: Dialogues) -> Bool[np.ndarray, " dialogue"]:
    order = rng.permutation(data.num_dialogues)
    enough = np.searchsorted(np.cumsum(data.dialogue_lengths[order]), MAX_UTTERANCES) + 1
    chosen = np.argsort(order) < enough
    # Every pinned cluster, and every context, must be in the sample.
    for kinds in (data.pins, data.contexts):
        chosen[data.dialogue_ids[np.unique(kinds, return_index=True)[1]]] = True
    return chosen


def estimated_tables(model: Model, counts: Counts) -> np.ndarray:
    """Estimate how often each stick was chosen."""
    return np.log1p(counts.transitions).sum(axis=0) if model.sequential else counts.sizes


def _merged(
    target: TruncatedModel,
    hyper: StickModel,
    data: Dialogues,
    labels: Int[np.ndarray, " utterance"],
    most: int,
) -> Int[np.ndarray, " utterance"]:
    """Make up to so many of the cheapest merges, of separate pairs and never of two pins."""
    size = int(labels.max()) + 1
    counts, pairs = Counts.of(hyper, data, labels, size), np.array(np.triu_indices(size, 1))
    pairs = pairs[:, ~np.isin(pairs, pinned_states(data, labels)).all(axis=0)]
    tables = estimated_tables(hyper, counts)
    gains = merge_gains(target, counts, tables / tables.sum(), hyper, pairs)
    destinations, taken = np.arange(size), set[int]()
    for first, second in pairs.T[np.argsort(-gains)[:most]].tolist():
        if taken.isdisjoint((first, second)):
            destinations[second] = first
            taken |= {first, second}
    return relabel_by_size(destinations[labels])
