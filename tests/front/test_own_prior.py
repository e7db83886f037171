"""A prior that a user writes gets keywords, traces, checks, diagnostics and saving for free."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from wandering import assert_same_draws

import dialact
from dialact.models.catalogue import MODELS, Model
from dialact.models.priors import BELOW_ONE, BetaPrior, Mixture, hyperparameter
from dialact.models.simulate import separated

TRUTH = separated(np.random.default_rng(0), 4, num_dialogues=15)


@dataclass(frozen=True, kw_only=True)
class Gnedin(Mixture):
    tail: float = hyperparameter(0.5, BELOW_ONE, "how light the tail of the number of clusters is")
    tail_prior: BetaPrior | None = BetaPrior(1, 1)
    discount = -1.0

    def new_cluster_weight(self, seated, clusters):
        return clusters * (clusters - self.tail) / (seated - clusters + self.tail)


@pytest.fixture(scope="module")
def fit():
    return dialact.fit(TRUTH.data, Gnedin(), chains=2, sweeps=80)


def test_the_log_probability_follows_from_the_seating_rule():
    """Gnedin (2010) opens with k (k - γ), and joins m with (m + 1)(n - k + γ), over n (n + γ)."""
    chances = [(1 - 0.3) / 1.3, 0.3 * 2 / (2 * 2.3), 1.3 * 3 / (3 * 3.3)]
    found = Gnedin(tail=0.3).seating(4, 3).log_probability(np.array([3, 0, 1]))
    assert found == pytest.approx(np.log(chances).sum())


def test_it_is_fitted_with_every_diagnostic(fit):
    assert fit.num_acts == 4
    assert "Model Gnedin" in str(fit.summary())
    assert fit.diagnosis.quantities["tail"].rhat < 1.5
    assert 0 < fit.idata.sample_stats["acceptance_tail"].mean() < 1
    assert "tail" in set(fit.sensitivity()["hyperparameter"])
    assert len(fit.checks(num_replicates=3)) == 6
    assert fit.plot_num_clusters().axes[0].patches
    assert np.mean(fit.predict(TRUTH.data).labels == fit.labels) > 0.95


def test_it_is_saved_and_carried_on(fit, tmp_path, monkeypatch):
    # The manual's example, which other tests run, defines a class of the same name.
    monkeypatch.setitem(Model.subclasses, "Gnedin", Gnedin)
    fit.save(tmp_path)
    loaded = dialact.load(tmp_path)
    assert loaded.model == fit.model
    assert_same_draws(loaded.extend(4).draws, fit.extend(4).draws)


def test_a_fit_whose_class_is_not_defined_says_so(fit, tmp_path, monkeypatch):
    fit.save(tmp_path, report=False)
    monkeypatch.delitem(Model.subclasses, "Gnedin")
    with pytest.raises(dialact.InputError, match="its own prior, Gnedin"):
        dialact.load(tmp_path)


def test_its_hyperparameter_is_a_checked_keyword():
    held = dialact.fit(TRUTH.data, Gnedin(), chains=1, sweeps=2, tail=0.2)
    assert (held.model.tail, "tail" in held.draws.trace) == (0.2, False)
    with pytest.raises(dialact.InputError, match="tail must be"):
        dialact.fit(TRUTH.data, Gnedin(), tail=2)


def test_a_changed_model_of_the_catalogue_keeps_its_name_and_features(demo_corpus):
    sticky = dialact.fit(demo_corpus, replace(MODELS["acts"], stickiness=2.0), chains=1, sweeps=2)
    assert (sticky.settings.model, sticky.model.stickiness) == ("acts", 2)
    assert sticky.encoder.features.name == "cues"


def test_a_rule_that_jax_cannot_trace_is_refused_with_the_cure():
    class InNumpy(Gnedin):
        def new_cluster_weight(self, seated, clusters):
            return np.exp(self.tail)

    with pytest.raises(dialact.InputError, match=r"InNumpy .* jax\.numpy"):
        dialact.fit(TRUTH.data, InNumpy(), chains=1, sweeps=2)


def test_a_misspelt_base_is_refused():
    with pytest.raises(dialact.InputError, match="uniform or frequency"):
        replace(MODELS["dpmm"], base="unifrom")


def test_the_command_line_has_a_flag_for_each_declaration(command, demo_file, tmp_path):
    options = "--model", "pitman-yor", "--discount", 0.2, "--sweeps", 2, "--no-report"
    assert command("fit", demo_file, "-o", tmp_path, *options)[0] == 0
    assert dialact.load(tmp_path).model == MODELS["pitman-yor"].fixed(discount=0.2)
