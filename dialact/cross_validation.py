"""Score a fit's model by K-fold cross-validation, in the form that ArviZ compares."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dialact.evaluation.checks.folds import NUM_PARTITIONS, assign_folds, by_dialogue, predictive
from dialact.inference.draws import Draws
from dialact.pipeline.methods import Execution, infer
from dialact.pipeline.problem import Problem
from dialact.pipeline.settings import whole_number


def kfold(problem: Problem, draws: Draws, num_folds: int, execution: Execution) -> Any:
    """Fit again without each fold, and return ArviZ's ``ELPDData`` with a value for each dialogue.

    The folds depend only on the number of dialogues, so all fits of a corpus share them.
    """
    from arviz_stats import utils
    from xarray import DataArray

    model, data = problem.generative_model, problem.data
    folds = assign_folds(data, whole_number("folds", num_folds, 2), seed=0)
    held_out = []
    for fold in np.unique(folds):
        train, test = data.select(folds != fold), data.select(folds == fold)
        refit = infer(replace(problem, data=train), None, execution)
        if refit.run is not None and refit.run.num_sweeps < problem.settings.sweeps:
            raise KeyboardInterrupt
        held_out.append(predictive(model, train, refit.draws(), test).averaged)
    values = by_dialogue(folds, held_out)
    # ArviZ 0.8, the last for Python 3.11, has one class for every kind of score.
    score: Any = getattr(utils, "ELPDDataLOOKFold", partial(utils.ELPDData, kind="loo_kfold"))
    return score(
        elpd=float(values.sum()),
        se=float(values.std(ddof=1) * np.sqrt(len(values))),
        p=float(np.sum(predictive(model, data, draws, data).averaged - values)),
        n_samples=NUM_PARTITIONS,
        n_data_points=len(values),
        scale="log",
        warning=False,
        good_k=None,
        elpd_i=DataArray(values, dims=["dialogue"]),
        n_folds=len(held_out),
    )
