"""Fits with chosen texts and draws, made without running a sampler."""

from dataclasses import replace

import numpy as np
import pandas as pd
from made_up_draws import CASES, draws_of

from dialact.features import Features
from dialact.models.counts import relabel_by_size
from dialact.pipeline.methods import Inference
from dialact.pipeline.problem import pose
from dialact.pipeline.settings import Settings
from dialact.result import Fit

AWKWARD = [
    "</script><script>window.broken = true</script>",
    '<img src=x onerror="window.broken = true"> <!-- &amp; {{ 7 * 7 }}',
    r"It costs $5 or $\frac{6$ a_day",
    "ありがとうございます。\x1b[31m\u202e",
]
"""Texts that a page or a plot could take for something other than text."""


def fit_of(source, draws, model="dpmm", method="gibbs", truncation=None):
    hyperparameters = {"num_clusters": 5} if model == "kmeans" else {}
    settings = Settings.checked(model, method, None, None, 0, truncation, hyperparameters)
    settings = settings.for_corpus(3000)
    problem = pose(
        source, settings, Features("bow"), pins=None, dialogue_lengths=None, read_options={}
    )
    return Fit.of(problem, Inference(variational=draws, truncation=truncation))


def settled_fit(source, labels):
    """A fit whose chains all hold this partition, given in dialogue order."""
    partitions = np.tile(relabel_by_size(np.asarray(labels)), (2, 2, 1))
    return fit_of(source, draws_of(np.full((2, 40), partitions.max() + 1), partitions))


def table_of(texts, dialogue_length=10):
    rows = np.arange(len(texts))
    dialogues = [f"d{number}" for number in rows // dialogue_length]
    return pd.DataFrame(
        {"dialogue": dialogues, "speaker": np.where(rows % 2, "B", "A"), "text": texts}
    )


def fit_with_status(status):
    draws, model, options = CASES[status]
    table = table_of([f"word{row % 5} and {row % 7}" for row in range(300)])
    name = "kmeans" if model is None else "ihmm" if model.sequential else "dpmm"
    method = "gibbs" if model is None else options.get("method", "gibbs")
    return fit_of(table, draws, name, method, options.get("truncation"))


def awkward_fit():
    """A fit with an `AWKWARD` text in every place where a user's text can go."""
    table = table_of(AWKWARD * 30).assign(speaker=AWKWARD * 30, act=AWKWARD * 30)
    table["dialogue"] += AWKWARD[0]
    fit = settled_fit(table, np.arange(120) % 4).rename({0: AWKWARD[0], 2: AWKWARD[2]})
    corpus = replace(fit.corpus, notes=(AWKWARD[1],))
    return replace(fit, problem=replace(fit.problem, corpus=corpus))
