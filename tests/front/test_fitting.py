import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from wandering import assert_same_draws

import dialact
from dialact import InputError
from dialact.models.simulate import separated
from dialact.pipeline.settings import Settings

SHORT = {"chains": 2, "sweeps": 60}


def test_the_default_fit_finds_the_demo_acts(demo_fit):
    assert demo_fit.scores["ami"] > 0.8
    assert abs(demo_fit.num_acts - 15) <= 3
    assert demo_fit.num_acts <= demo_fit.num_states
    assert np.all(np.diff(np.bincount(demo_fit.labels)) <= 0)
    assert np.all((demo_fit.confidence >= 0) & (demo_fit.confidence <= 1))


def test_exactly_the_sweeps_asked_for_are_run(demo_fit):
    assert demo_fit.idata.posterior["num_clusters"].shape == (2, 30)
    assert demo_fit.idata.warmup_posterior["num_clusters"].shape == (2, 30)


def test_neither_labels_nor_threads_nor_interleaving_change_the_draws(demo_corpus, demo_fit):
    table = demo_corpus.table.drop(columns="act")
    turn = table.groupby("dialogue").cumcount().to_numpy()
    rows = np.argsort(turn, kind="stable")
    fit = dialact.fit(table.iloc[rows], executor=1, **SHORT)
    assert_same_draws(fit.draws, demo_fit.draws)
    np.testing.assert_array_equal(fit.labels, demo_fit.labels[rows])
    np.testing.assert_array_equal(fit.confidence, demo_fit.confidence[rows])
    assert fit.assignments["text"].tolist() == table["text"].iloc[rows].tolist()
    assert fit.scores is None


@pytest.mark.parametrize(
    "options",
    [
        {"model": "hdp-hmm"},
        {"model": "dpmm"},
        {"model": "pitman-yor"},
        {"model": "mfm"},
        {"model": "ihmm"},
        {"model": "crp"},
        {"model": "crook"},
        {"model": "kmeans", "num_clusters": 4, "sweeps": None, "chains": 8},
        {"model": "dpmm", "method": "blocked"},
        {"model": "dpmm", "method": "vi"},
        {"model": "dpmm", "method": "svi", "sweeps": 400, "chains": 1},
    ],
    ids=lambda options: f"{options['model']}-{options.get('method', 'gibbs')}",
)
def test_every_model_and_method_fits_counts_saves_and_predicts(options, tmp_path):
    data, truth, _ = separated(np.random.default_rng(0), 4, num_dialogues=15)
    counts, lengths = sparse.csr_matrix(data.counts()), data.dialogue_lengths
    dialact.fit(counts, dialogue_lengths=lengths, output=tmp_path, report=False, **SHORT | options)
    fit = dialact.load(tmp_path)
    assert pd.crosstab(fit.labels, truth).max(axis=1).sum() > 0.9 * len(truth)
    assert fit.summary() == json.loads((tmp_path / "summary.json").read_text())
    assert f"Model {options['model']}" in str(fit.summary())
    prediction = fit.predict(counts, dialogue_lengths=lengths)
    assert np.mean(prediction.labels == fit.labels) > 0.9
    np.testing.assert_allclose(prediction.probabilities.sum(1) + prediction.unseen, 1, atol=1e-4)


def test_a_hyperparameter_that_is_given_is_held_and_the_others_are_inferred(demo_corpus, demo_fit):
    fit = dialact.fit(demo_corpus, chains=1, sweeps=5, concentration=2)
    assert (fit.model.concentration, fit.model.concentration_prior) == (2.0, None)
    assert "concentration" not in fit.draws.trace
    assert np.ptp(fit.draws.trace["transition_concentration"]) > 0
    assert np.ptp(demo_fit.draws.trace["concentration"]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lda"}, "no model 'lda'"),
        ({"method": "nuts"}, "no method 'nuts'"),
        ({"model": "crp", "method": "vi"}, "not crp"),
        ({"truncation": 20}, "only for"),
        ({"method": "vi", "truncation": 1}, "2 or more"),
        ({"sweeps": 0}, "sweeps must be"),
        ({"sweeps": 2.5}, "sweeps must be"),
        ({"chains": True}, "chains must be"),
        ({"seed": -1}, "seed must be"),
        ({"concentration": float("nan")}, "positive"),
        ({"concentration": "1"}, "positive number"),
        ({"base": "unifrom"}, "uniform or frequency"),
        ({"model": "pitman-yor", "discount": 1}, "below 1"),
        ({"model": "mfm", "method": "vi"}, "not mfm"),
        ({"chains": 100_000}, "at most 1,000"),
        ({"method": "vi", "truncation": 100_000}, "at most 4,096"),
        ({"concentration": 1, "concentration_prior": (1, 1)}, "not both"),
        ({"smoothing_prior": (1, 0)}, "shape and rate"),
        ({"model": "dpmm", "stickiness": 1}, "has no stickiness"),
        ({"num_clusters": 5}, "has no num_clusters"),
        ({"model": "kmeans"}, "number of clusters"),
        ({"model": "kmeans", "num_clusters": 3, "sweeps": 5}, "no sweeps"),
        ({"model": "crook", "learning_rate": 2}, "learning_rate"),
        ({"features": "tfidf"}, "features must be"),
        ({"min_cuont": 2}, "Did you mean min_count"),
        ({"sweep": 2}, "Did you mean sweeps"),
        ({"dialogue_lengths": [1]}, "only for a count matrix"),
        ({"executor": 0}, "threads"),
    ],
)
def test_bad_settings_are_refused_before_the_input_is_read(options, message):
    with pytest.raises(InputError, match=message):
        dialact.fit("no such file.csv", **options)


@pytest.mark.parametrize("options", [{"features": "pos"}, {"min_count": 2}, {"text_column": "x"}])
def test_counts_take_no_settings_for_text(options):
    with pytest.raises(InputError, match="Counts are"):
        dialact.fit(np.eye(3, dtype=int), **options)


def test_awkward_utterances_keep_their_rows_and_their_exact_text(tmp_path):
    odd = ["", "NA", "=1+1", "zyzzyva", "word " * 5000, "\x1b[2J $x$"]
    dialogues = [["hello there", "good bye"]] * 30 + [[text] for text in odd]
    fit = dialact.fit(dialogues, "hdp-hmm", output=tmp_path, **SHORT)
    assert dialact.load(tmp_path).assignments["text"].tolist()[-6:] == odd
    assert fit.labels[0] != fit.labels[1]
    assert "\x1b" not in str(fit.summary())


def test_a_summary_gives_no_interval_when_chains_disagree(demo_fit):
    run = demo_fit.solution.inference.run
    first, second = run.chains
    apart = replace(first, trace=first.trace | {"num_clusters": first.trace["num_clusters"] + 50})
    inference = replace(demo_fit.solution.inference, run=replace(run, chains=(apart, second)))
    summary = replace(demo_fit, solution=replace(demo_fit.solution, inference=inference)).summary()
    assert summary["num_clusters"]["interval"] is None
    assert "95% posterior interval" not in " ".join(str(summary).split())


def test_predictions_agree_with_the_fit_and_survive_unseen_words(demo_corpus, demo_fit):
    prediction = demo_fit.predict(demo_corpus)
    assert np.mean(prediction.labels == demo_fit.labels) > 0.9
    assert list(prediction.assignments) == list(demo_fit.assignments)
    strange = demo_fit.predict([[("stranger", "qwerty uiop"), ("other", "")]])
    np.testing.assert_allclose(strange.probabilities.sum(1) + strange.unseen, 1, atol=1e-4)
    assert strange.unseen[0] > np.median(prediction.unseen)


def test_predictions_come_back_in_input_order(demo_corpus, demo_fit):
    table = demo_corpus.table
    rows = np.argsort(table.groupby("dialogue").cumcount().to_numpy(), kind="stable")
    shuffled, straight = demo_fit.predict(table.iloc[rows]), demo_fit.predict(table)
    np.testing.assert_allclose(shuffled.probabilities, straight.probabilities[rows], atol=1e-5)
    np.testing.assert_allclose(shuffled.unseen, straight.unseen[rows], atol=1e-5)


def test_the_default_power_falls_with_the_corpus_unless_it_is_given():
    def power(size, **given):
        return Settings.checked("acts", "gibbs", 1, 1, 0, None, given).build_model(size).power

    assert 1 > power(1) > power(3000) > power(1_000_000) > 0.4
    assert power(1_000_000, power=0.8) == 0.8


def test_chains_start_from_the_number_of_clusters_asked_for(demo_corpus):
    def after_one_sweep(start):
        fit = dialact.fit(demo_corpus, chains=2, sweeps=1, initial_clusters=start)
        return fit.draws.trace["num_clusters"][:, 0]

    assert after_one_sweep(1).max() < 25 < after_one_sweep(50).min()
    with pytest.raises(dialact.InputError, match="only for gibbs"):
        dialact.fit(demo_corpus, method="vi", initial_clusters=3)
