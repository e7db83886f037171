import json

import arviz_stats
import numpy as np
import pandas as pd
import pytest

import dialact
from dialact.models.simulate import separated


@pytest.fixture(scope="module")
def table():
    data, labels, _ = separated(np.random.default_rng(0), 5, num_dialogues=60)
    texts = [
        " ".join(f"w{w}" for w in words) for words in np.split(data.tokens, data.offsets[1:-1])
    ]
    table = pd.DataFrame({"dialogue": data.dialogue_ids, "text": texts, "act": labels})
    # Interleaved dialogues would misalign labels that were left in input order.
    return table.iloc[np.argsort(np.arange(len(table)) % 20, kind="stable")]


def test_the_command_finds_where_truncation_binds(table, command, tmp_path):
    table.to_csv(tmp_path / "in.csv", index=False)
    arguments = "compare", tmp_path / "in.csv", "-o", tmp_path / "out", "--model", "dpmm"
    status, output, _ = command(
        *arguments, "--truncations", 64, 3, 40, "--sweeps", 30, "--held-out", 0.5
    )
    assert status == 0
    assert "ALARM: The truncation binds for variational inference at 3:" in output
    summary = json.loads((tmp_path / "out" / "comparison.json").read_text())
    assert summary["sufficient"] == {"blocked": 40, "vi": 40}
    assert (summary["num_dialogues"], summary["num_folds"]) == (60, 2)
    assert (tmp_path / "out" / "comparison.png").read_bytes().startswith(b"\x89PNG")
    rows = pd.read_csv(tmp_path / "out" / "comparison.csv")
    capped, free = rows[rows.binds], rows[~rows.binds]
    assert list(capped.truncation) == [3, 3]
    assert (free[["ami", "agreement"]] > 0.93).all(axis=None)
    assert (capped[["ami", "agreement"]] < 0.9).all(axis=None)
    assert np.ptp(free.held_out) < 0.01 < free.held_out.min() - capped.held_out.max()
    assert rows.bound.dropna().diff().min() > -0.1
    assert (free.single_gap.abs() < 0.01).all()
    assert (rows.concentration > 0).all()

    status, _, error = command(*arguments)
    assert status != 0
    assert "--overwrite" in error


def test_labels_and_threads_change_nothing_but_scores_and_times(table):
    settings = {"truncations": [3], "sweeps": 4, "chains": 1, "held_out": 0.5}
    labelled = dialact.compare(table, "dpmm", executor=2, **settings)
    unlabelled = dialact.compare(table.drop(columns="act"), "dpmm", executor=1, **settings)
    shared = unlabelled.table.columns.drop("seconds")
    pd.testing.assert_frame_equal(labelled.table[shared], unlabelled.table[shared])
    assert unlabelled.sufficient == {"blocked": None, "vi": None}
    assert "AMI" not in repr(unlabelled)
    assert "Clusters that cover 99%" in unlabelled.plot().to_svg()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "crp"}, "no truncated form"),
        ({"truncations": []}, "at least one"),
        ({"truncations": [1]}, "2 or more"),
        ({"method": "vi"}, "takes no method"),
        ({"held_out": 1}, "below 1"),
    ],
)
def test_bad_settings_are_refused(table, settings, message):
    with pytest.raises(dialact.InputError, match=message):
        dialact.compare(table, **settings)


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # ArviZ 0.8 under pandas 3.1
def test_kfold_prefers_the_model_that_made_the_data_in_arvizs_compare():
    data = separated(np.random.default_rng(0), 8, sequential=True, num_dialogues=20).data
    options = {"chains": 1, "sweeps": 40}
    scores = {name: dialact.fit(data, name, **options).kfold(3) for name in ("dpmm", "hdp-hmm")}
    ranking = arviz_stats.compare(scores, method="BB-pseudo-BMA")
    assert list(ranking.index) == ["hdp-hmm", "dpmm"]
    assert abs(ranking["elpd_diff"]["dpmm"]) > 3 * ranking["dse"]["dpmm"]
    assert all(score.p > 0 and score.elpd_i.shape == (20,) for score in scores.values())
    assert "3-fold" in str(scores["dpmm"])
