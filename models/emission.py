"""Emission terms: how well an utterance's words suit a cluster."""

import numpy as np
from jaxtyping import Float

from dialact.models.catalogue import Model
from dialact.models.counts import view_totals
from dialact.models.data import Dialogues


def base_measure(model: Model, data: Dialogues) -> Float[np.ndarray, " word"]:
    """Return each word's share of the emission prior, with mean 1 within each view.

    The Dirichlet prior of a cluster's words is ``smoothing[views] * base_measure``.
    """
    if model.base == "uniform":
        return np.ones(data.num_words)
    frequency = np.bincount(data.tokens, minlength=data.num_words) + 1.0
    mean = view_totals(data.views, frequency) / np.bincount(data.views)
    return np.asarray(frequency / mean[data.views])
