import numpy as np

from dialact.inference import exported
from dialact.inference.collapsed import CollapsedGibbs, gibbs
from dialact.inference.driver import run_chains
from dialact.inference.xla import sequential_jit
from dialact.models.catalogue import MODELS
from dialact.models.simulate import separated

DATA = separated(np.random.default_rng(0), 3, num_dialogues=2, overlap=0.8).data


def test_a_kept_kernel_gives_the_same_draws_and_is_traced_once(monkeypatch, tmp_path):
    def draws():
        kernel = CollapsedGibbs(MODELS["dpmm"], DATA, split_merge=False)
        return run_chains(kernel, num_chains=2, num_sweeps=6).partitions

    def sweep(*arguments, source=gibbs.sweep.__wrapped__, **static):
        traced.append(1)
        return source(*arguments, **static)

    expected, traced = draws(), []
    monkeypatch.setenv(exported.FOLDER_VARIABLE, str(tmp_path))
    for _ in range(2):
        monkeypatch.setattr(gibbs, "sweep", sequential_jit(sweep, ("counting", "tempered"), True))
        np.testing.assert_array_equal(draws(), expected)
    assert len(traced) == len(list(tmp_path.iterdir())) == 1

    monkeypatch.setattr(exported, "_source_digest", lambda: "edited")
    monkeypatch.setattr(gibbs, "sweep", sequential_jit(sweep, ("counting", "tempered"), True))
    draws()
    assert len(traced) == 2
