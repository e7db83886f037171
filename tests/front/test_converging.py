"""`until_converged`, on a clock that counts sweeps, so that no test depends on speed."""

from types import SimpleNamespace

import numpy as np
import pytest
from wandering import assert_same_draws

import dialact
from dialact import converging
from dialact.inference import driver
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.driver import advance
from dialact.inference.running.chains import Run
from dialact.models.catalogue import MODELS
from dialact.models.simulate import separated

DATA = separated(np.random.default_rng(0), 3, num_dialogues=4).data
OPTIONS = {"model": "dpmm", "executor": 1}


@pytest.fixture
def steps(monkeypatch):
    """Make each step take a second."""
    taken = []

    def counted(*arguments, steps=CollapsedGibbs.steps):
        result = steps(*arguments)
        taken.extend(result[2])
        return result

    monkeypatch.setattr(CollapsedGibbs, "steps", counted)
    monkeypatch.setattr(converging, "time", SimpleNamespace(monotonic=lambda: len(taken)))
    return taken


def test_a_fit_goes_on_until_it_converges_to_the_draws_of_one_run(steps, tmp_path):
    fit = dialact.fit(
        DATA, sweeps=30, until_converged=1000, output=tmp_path, report=False, **OPTIONS
    )
    assert fit.diagnosis.status == "converged"
    assert fit.settings.sweeps > 30
    assert len(steps) < 20_000
    saved = dialact.load(tmp_path)
    plain = dialact.fit(DATA, chains=saved.settings.chains, sweeps=saved.settings.sweeps, **OPTIONS)
    assert_same_draws(saved.draws, plain.draws)


def test_chains_that_stay_apart_get_company_and_stop_in_time(steps, monkeypatch):
    def apart(kernel, segment, run=driver.run_segment):
        chain, live = run(kernel, segment)
        chain.trace["num_clusters"] += 10 * segment.chain
        return chain, live

    monkeypatch.setattr(driver, "run_segment", apart)
    fit = dialact.fit(DATA, chains=2, sweeps=300, until_converged=50, **OPTIONS)
    assert (fit.diagnosis.status, fit.settings.chains) == ("disagree", 4)
    assert 0.8 * 3000 < len(steps) <= 3000


def test_a_chain_that_was_added_and_then_stopped_is_left_out_of_the_draws():
    kernel = CollapsedGibbs(MODELS["dpmm"], DATA)
    first, short = (advance(kernel, Run.start(3, 0), sweeps) for sweeps in (80, 10))
    stopped = Run(0, (*first.chains[:2], short.chains[2]))
    assert stopped.draws().trace["num_clusters"].shape == (2, 80)
    assert_same_draws(advance(kernel, stopped, 80).draws(), first.draws())


def test_a_run_of_the_default_length_is_extended_without_starting_again(steps):
    longer = dialact.fit(DATA, chains=1, **OPTIONS).extend(10, executor=1)
    assert len(steps) == 310
    assert_same_draws(longer.draws, dialact.fit(DATA, chains=1, sweeps=310, **OPTIONS).draws)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until_converged": 0}, "positive number of minutes"),
        ({"until_converged": True}, "positive number of minutes"),
        ({"until_converged": 1, "chains": 1}, "two or more chains"),
        ({"until_converged": 1, "method": "vi"}, "two or more chains"),
    ],
)
def test_what_cannot_converge_is_refused(options, message):
    with pytest.raises(dialact.InputError, match=message):
        dialact.fit("no such file.csv", **options)
