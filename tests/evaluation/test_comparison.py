from dataclasses import replace

import numpy as np
import pytest

from dialact.evaluation.checks.folds import assign_folds, by_dialogue, predictive
from dialact.evaluation.experiments import sufficiency
from dialact.evaluation.experiments.truncation import Row
from dialact.inference.draws import Draws
from dialact.inference.predict import log_predictives
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

BASE = Row(
    "gibbs",
    None,
    10,
    9,
    11,
    10,
    1.0,
    False,
    None,
    False,
    -3,
    *np.full((2, 4), -0.75),
    1,
    {},
    1,
    None,
    {},
)


def row(level, *, gain=0.0, noise=0.0, method="vi", **fields):
    values = BASE.held_out_by_dialogue + gain / 4 + noise * np.array([1, -1, 1, -1])
    return replace(BASE, method=method, truncation=level, held_out_by_dialogue=values, **fields)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(8, binds=True), row(16), row(32)], 16),
        ([row(8, binds=True), row(16, binds=True)], None),
        ([row(8), row(16, binds=True), row(32), row(64)], 32),
        ([row(8, binds=True), row(16)], None),
        ([row(8), row(16, gain=0.1), row(32, gain=0.1)], None),
        ([row(8), row(16, gain=0.005)], 8),
        ([row(8), row(16, gain=0.1, noise=0.1)], 8),
        ([row(8), row(16, gain=-0.1)], None),
        ([row(16, clusters_99=8), row(32, clusters_99=16), row(64, clusters_99=8)], None),
    ],
)
def test_truncation_stops_mattering_where_no_higher_level_changes_the_answer(rows, expected):
    assert sufficiency.sufficiency(rows).level == expected


def test_findings_name_the_level_or_ask_for_a_higher_one():
    rows = [replace(BASE, chains_disagree=True), row(8, method="blocked", binds=True)]
    rows += [row(8, gain=-0.2), row(16, gain=-0.2)]
    blocked, variational, chains = sufficiency.findings(rows)
    assert "Compare again with 16" in blocked
    assert "stops mattering at 8" in variational
    assert "predicts worse (-0.200" in variational
    assert "+0.000 ± 0.000 for single partitions" in variational
    assert "collapsed Gibbs disagree" in chains
    (alarm,) = sufficiency.alarms(rows)
    assert "blocked Gibbs at 8" in alarm


def test_findings_tell_an_unconfirmed_level_from_one_that_a_higher_level_improves_on():
    rows = [BASE, row(8, method="blocked", binds=True), row(16, method="blocked")]
    blocked, variational = sufficiency.findings([*rows, row(8), row(16, gain=0.1)])
    assert "no higher level confirms 16" in blocked
    assert "the runs at 8, 16 differ though none binds" in variational


@pytest.mark.parametrize(("num_folds", "sizes"), [(3, [4, 3, 3]), (50, [1] * 10)])
def test_every_dialogue_is_held_out_once(num_folds, sizes):
    folds = assign_folds(Dialogues.from_lists([[[0]]] * 10, 1), num_folds, seed=0)
    assert np.bincount(folds).tolist() == sizes
    members = [np.flatnonzero(folds == fold) for fold in range(len(sizes))]
    assert by_dialogue(folds, members).tolist() == list(range(10))


def test_one_dialogue_cannot_be_split():
    with pytest.raises(InputError, match="at least two"):
        assign_folds(Dialogues.from_lists([[[0], [0]]], 1), 2, seed=0)


def test_the_held_out_score_averages_probabilities_over_chains():
    model, data = MODELS["dpmm"], Dialogues.from_lists([[[0, 0], [1]], [[1, 2]]], 3)
    partitions, smoothings = np.array([[[0, 0, 0]], [[0, 1, 1]]]), [0.1, 2.0]
    draws = Draws({"smoothing": np.array([smoothings]).T}, 0, partitions, np.array([0]))
    each = [
        log_predictives(model, data, [(z[0], {"smoothing": smoothing})], data)[0]
        for z, smoothing in zip(partitions, smoothings, strict=True)
    ]
    found = predictive(model, data, draws, data)
    np.testing.assert_allclose(found.single, np.mean(each, axis=0))
    np.testing.assert_allclose(np.exp(found.averaged), np.exp(each).mean(axis=0))
