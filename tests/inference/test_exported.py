import numpy as np

from dialact.inference import exported
from dialact.inference.collapsed import CollapsedGibbs, gibbs
from dialact.inference.driver import run_chains
from dialact.inference.xla import sequential_jit
from dialact.models.catalogue import MODELS
from dialact.models.priors.dirichlet_process import DirichletProcess
from dialact.models.simulate import separated

DATA = separated(np.random.default_rng(0), 3, num_dialogues=2, overlap=0.8).data


def test_a_kept_kernel_gives_the_same_draws_and_is_traced_once(monkeypatch, tmp_path):
    def draws():
        kernel = CollapsedGibbs(MODELS["crp"].fixed(smoothing=1), DATA)
        return run_chains(kernel, num_chains=2, num_sweeps=6).partitions

    def steps(*arguments, source=gibbs.take_steps.__wrapped__.__wrapped__, **static):
        traced.append(1)
        return source(*arguments, **static)

    expected, traced = draws(), []
    monkeypatch.setenv(exported.FOLDER_VARIABLE, str(tmp_path))
    for _ in range(2):
        monkeypatch.setattr(gibbs, "take_steps", sequential_jit(steps, ("form", "exact"), True))
        np.testing.assert_array_equal(draws(), expected)
    assert len(traced) == len(list(tmp_path.iterdir())) == 1

    monkeypatch.setattr(exported, "_source_digest", lambda: "edited")
    monkeypatch.setattr(gibbs, "take_steps", sequential_jit(steps, ("form", "exact"), True))
    draws()
    assert len(traced) == 2


def test_a_users_own_prior_is_not_kept_since_an_edit_to_it_would_go_unseen(monkeypatch, tmp_path):
    class Own(DirichletProcess):
        pass

    monkeypatch.setenv(exported.FOLDER_VARIABLE, str(tmp_path))
    kept = sequential_jit(lambda value, form: value + form.discount, ("form",), True)
    assert kept(np.float32(1), form=Own()) == 1
    assert not list(tmp_path.iterdir())
    assert kept(np.float32(1), form=DirichletProcess()) == 1
    assert len(list(tmp_path.iterdir())) == 1
