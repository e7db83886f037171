"""Pointwise log-likelihoods, for ArviZ's ``loo`` and ``compare``."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from jaxtyping import Float

from dialact.evaluation.datatree import to_datatree
from dialact.inference.draws import Draws
from dialact.inference.predict import log_predictives
from dialact.models.catalogue import Model
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

if TYPE_CHECKING:
    from xarray import DataTree

Unit = Literal["dialogue", "utterance"]

NUM_FOLDS = 20
"""Units are left out of the counts in this many groups, since one by one is too slow."""


def hyperparameters_at(draws: Draws, chain: int, kept: int) -> dict[str, float]:
    """Return the trace's values at the sweep of a kept partition."""
    sweep = draws.kept_sweeps[kept]
    return {name: float(trace[chain, sweep]) for name, trace in draws.trace.items()}


def log_likelihoods(
    model: Model, data: Dialogues, draws: Draws, unit: Unit = "dialogue"
) -> Float[np.ndarray, "chain kept unit"]:
    """Return the log-probability of each unit's words, given the clusters of other units.

    The unit's own clusters are summed out, and its own counts are not in the parameters. With
    parameters that had seen it, a dialogue of hundreds of tokens would be so influential that
    importance sampling could not undo its effect.
    """
    if unit not in ("dialogue", "utterance"):
        raise InputError(f"The unit must be 'dialogue' or 'utterance', not {unit!r}.")
    if unit == "utterance":
        if model.sequential:
            raise InputError("Utterances of an HMM depend on each other: use unit='dialogue'.")
        data = replace(data, starts=np.ones_like(data.starts))
    if data.num_dialogues < 2:
        raise InputError(f"Leaving one {unit} out needs at least two, and there is only one.")

    shape = draws.partitions.shape[:2]
    drawn = [(draws.partitions[at], hyperparameters_at(draws, *at)) for at in np.ndindex(shape)]
    values = np.empty((len(drawn), data.num_dialogues))
    folds = np.arange(data.num_dialogues) % NUM_FOLDS
    for fold in np.unique(folds):
        out = folds == fold
        in_train = ~out[data.dialogue_ids]
        partitions = [(states[in_train], hyper) for states, hyper in drawn]
        values[:, out] = log_predictives(model, data.select(~out), partitions, data.select(out))
    return values.reshape(*shape, -1)


def log_likelihood_tree(
    model: Model, data: Dialogues, draws: Draws, *, unit: Unit = "dialogue"
) -> "DataTree":
    """Return the groups ``posterior`` and ``log_likelihood``, at the sweeps with a partition.

    Parameters
    ----------
    model, data, draws
        What was fitted, and the result.
    unit
        What is left out. Dialogues are valid for every model, and so let a mixture be compared
        with an HMM on the same features. Utterances are valid for mixtures only.
    """
    from arviz_base import dict_to_dataset

    values = log_likelihoods(model, data, draws, unit)
    # ArviZ raises on tied values, as an empty utterance's are, where its estimate would be exact.
    values += np.random.default_rng(0).uniform(-1e-6, 1e-6, values.shape)
    kept = {name: trace[:, draws.kept_sweeps] for name, trace in draws.trace.items()}
    tree = to_datatree(replace(draws, trace=kept, num_warmup=0))
    tree["log_likelihood"] = dict_to_dataset(
        {"words": values}, dims={"words": [unit]}, sample_dims=["chain", "draw"]
    )
    return tree
