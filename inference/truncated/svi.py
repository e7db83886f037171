"""NumPyro's stochastic variational inference, run on the declared programs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from numpyro.infer import SVI, TraceMeanField_ELBO
from numpyro.optim import Adam
from tqdm import trange

from dialact.inference.decoding import parameters_of
from dialact.inference.draws import Draws
from dialact.inference.guide import centre_of, conjugate_guide
from dialact.inference.hmm.parameters import Counts
from dialact.inference.truncated import mean_field, sticks
from dialact.inference.truncated.ascent import Ascent
from dialact.inference.truncated.level import DEFAULT_TRUNCATION
from dialact.inference.truncated.start import (
    DEFAULT_SWEEPS,
    estimated_tables,
    find_start,
    starting_factors,
)
from dialact.inference.truncated.target import TruncatedModel
from dialact.inference.truncated.variational import draws_from
from dialact.inference.xla import quick_jit
from dialact.models import programs
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.errors import InputError
from dialact.models.transitions import START, by_context

_FIRST_STEP_SIZE = 0.3
_LAST_STEP_SIZE = 0.02
_START_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class SviFit:
    """The result of stochastic variational inference.

    Attributes
    ----------
    draws
        One chain of independent partitions, given the mean parameters under ``q``.
    losses
        Each step's estimate, from its minibatch, of minus the evidence lower bound.
    """

    draws: Draws
    losses: Float[np.ndarray, " step"]


def fit_svi(
    model: Model,
    data: Dialogues,
    truncation: int = DEFAULT_TRUNCATION,
    *,
    seed: int = 0,
    num_steps: int = 500,
    batch_size: int = 512,
    start_sweeps: int = DEFAULT_SWEEPS,
    progress: bool = False,
) -> SviFit:
    """Fit `programs.dpmm` or `programs.hdp_hmm` by gradient steps on minibatches.

    Parameters
    ----------
    model, data
        An exact model, and the dialogues.
    truncation
        The number of sticks.
    num_steps, batch_size
        How many steps of Adam to take, and how many utterances each one sees.
    start_sweeps
        The sweeps in which to find a start. See `dialact.inference.truncated.start`.
    """
    if num_steps < 1:
        raise InputError(f"svi needs at least one step, not {num_steps}.")
    target, rng = TruncatedModel(model, data, truncation), np.random.default_rng(seed)
    declared = programs.hdp_hmm if model.sequential else programs.dpmm
    program = partial(declared, data, model, truncation, marginal=True, batch_size=batch_size)
    guide = conjugate_guide(program, _start(rng, target, start_sweeps))

    def step_size(step: Array) -> Array:
        return _FIRST_STEP_SIZE * jnp.power(_LAST_STEP_SIZE / _FIRST_STEP_SIZE, step / num_steps)

    # A short memory lets the counts of an emptied cluster keep falling as their gradients shrink.
    svi = SVI(program, guide, Adam(step_size, b2=0.95), TraceMeanField_ELBO())
    state = jax.jit(svi.init)(jax.random.key(rng.integers(2**31)))
    update = quick_jit(svi.update)
    losses = np.empty(num_steps)
    for step in trange(num_steps, desc="Optimising", leave=False, disable=not progress or None):
        state, losses[step] = update(state)
    centre = jax.jit(partial(centre_of, guide))(svi.get_params(state))
    return SviFit(draws_given(rng, target, jax.device_get(centre)), losses)


def _start(
    rng: np.random.Generator, target: TruncatedModel, num_sweeps: int
) -> dict[str, np.ndarray | float]:
    """Run a little coordinate ascent on a sample of dialogues, and scale its counts to the corpus.

    Gradient steps refine clusters, but at small pseudo-counts they neither open nor merge any.
    """
    model, data, size = target.model, target.data, target.truncation
    start = find_start(rng, model, data, chain=3, num_sweeps=num_sweeps)
    sample = TruncatedModel(model, start.sample, size)
    ascent = Ascent(sample, starting_factors(sample, start), _START_ITERATIONS)
    ascent.search(rng)
    pinned = ascent.q.pin_states
    q = mean_field.reorder(ascent.q, np.append(pinned, np.setdiff1d(np.arange(size), pinned)))

    scale = data.num_utterances / sample.data.num_utterances
    words, transitions = (scale * counts for counts in q.counts)
    draws = q.tables if model.sequential else transitions[START]
    return {name: getattr(q.hyper, name) for name in model.inferred} | {
        "log_breaks": sticks.posterior_betas(draws, 0).T - [1, 0],
        "log_start": transitions[START],
        "log_transitions": by_context(transitions),
        "log_words": model.power * words.T,
    }


def draws_given(
    rng: np.random.Generator, target: TruncatedModel, sites: Mapping[str, np.ndarray]
) -> Draws:
    """Draw partitions given one value of each of a program's sites."""
    parameters, hyper = (
        parameters_of(target.data, sites, target.model.power),
        target.at_traces(sites),
    )
    # Gradient steps are slow to drain the last stick, so the weights follow a drawn partition.
    counts = Counts.of(
        hyper, target.data, target.sharded.sample(rng, parameters), target.truncation
    )
    weights = sticks.mean_weights(estimated_tables(hyper, counts), hyper.concentration)
    return draws_from(rng, target, parameters, weights, hyper)
