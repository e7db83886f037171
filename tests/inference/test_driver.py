import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from wandering import Wandering, assert_same_draws

from dialact.inference import driver
from dialact.inference.draws import partition_statistics
from dialact.inference.driver import Interrupted, advance, run_chains
from dialact.inference.running.chains import MAX_KEPT, Run, kept_sweeps
from dialact.inference.running.executors import run_jobs
from dialact.inference.running.segments import sweep_rng
from dialact.models.counts import relabel_by_size
from dialact.models.errors import InputError


@pytest.fixture
def short_segments(monkeypatch):
    monkeypatch.setattr(driver, "LOCAL_SEGMENT", (0.0, 3))


def test_draws_are_those_of_a_plain_loop():
    kernel = Wandering()
    draws = run_chains(kernel, num_chains=2, num_sweeps=90, seed=5)
    state = kernel.init(sweep_rng(5, 1, -1), 1)
    kept = []
    for sweep in range(90):
        state, statistics = kernel.step(sweep_rng(5, 1, sweep), state, sweep)
        recorded = {name: values[1, sweep] for name, values in draws.trace.items()}
        assert recorded == partition_statistics(state) | statistics
        if sweep in draws.kept_sweeps:
            kept.append(relabel_by_size(state))
    np.testing.assert_array_equal(draws.partitions[1], kept)
    assert draws.num_warmup == 45
    assert draws.partitions.dtype == np.int8


def test_seeds_and_chains_do_not_share_randomness():
    firsts = {sweep_rng(*key).random() for key in np.ndindex(4, 4, 4)}
    assert len(firsts) == 64


@pytest.mark.parametrize("segment", [(0.0, 1), (0.0, 7), (10.0, 1)])
def test_draws_do_not_depend_on_threads_or_segments(monkeypatch, segment):
    expected = run_chains(Wandering(), num_sweeps=80, executor=1)
    monkeypatch.setattr(driver, "LOCAL_SEGMENT", segment)
    with ThreadPoolExecutor(5) as pool:
        for executor in (None, 1, 3, pool):
            assert_same_draws(run_chains(Wandering(), num_sweeps=80, executor=executor), expected)


def test_threads_never_pay_for_a_restore(short_segments):
    kernel = Wandering()
    run_chains(kernel, num_sweeps=30, executor=2)
    assert kernel.restores == 0


def test_kept_partitions_are_few_even_and_after_the_warm_up():
    for length in range(1, 3000):
        kept = kept_sweeps(length)
        assert min(length - length // 2, MAX_KEPT // 2) <= len(kept) <= MAX_KEPT
        assert length // 2 <= kept[0] <= kept[-1] < length
    assert list(kept_sweeps(100, 99)) == [99]


def test_memory_does_not_grow_with_the_sweeps(short_segments):
    held = []
    advance(
        Wandering(),
        Run.start(3, 0),
        1000,
        executor=2,
        on_progress=lambda run: held.extend(len(chain.partitions) for chain in run.chains),
    )
    assert max(held) < 3 * MAX_KEPT


def test_a_run_extended_in_any_steps_equals_one_planned_at_that_length(short_segments):
    rng = np.random.default_rng(0)
    run = Run.start(2, seed=3)
    for length in np.cumsum(rng.integers(1, 60, size=10)).tolist():
        run = advance(Wandering(), pickle.loads(pickle.dumps(run)), length)
        planned = run_chains(Wandering(), num_chains=2, num_sweeps=length, seed=3)
        assert_same_draws(run.draws(), planned)


@pytest.mark.parametrize("executor", [1, 2])
@pytest.mark.parametrize("stop_at", [3, 40, 130])
def test_an_interrupt_keeps_the_draws_and_can_be_carried_on(short_segments, executor, stop_at):
    def interrupt(run):
        if run.num_sweeps >= stop_at:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        advance(Wandering(), Run.start(4, 0), 400, executor=executor, on_progress=interrupt)
    run = caught.value.run
    assert stop_at <= run.num_sweeps < 400
    assert_same_draws(run.draws(), run_chains(Wandering(), num_sweeps=run.num_sweeps))
    assert_same_draws(
        advance(Wandering(), run, 400).draws(), run_chains(Wandering(), num_sweeps=400)
    )


def test_partitions_with_many_clusters_do_not_overflow():
    class Singletons(Wandering):
        def labels(self, state):
            return np.arange(self.size)

    for size in (127, 128, 129, 40_000):
        last = run_chains(Singletons(size), num_chains=1, num_sweeps=1).partitions[0, -1]
        assert last.max() + 1 == len(np.unique(last)) == size


def test_an_error_in_a_kernel_reaches_the_caller():
    class Broken(Wandering):
        def step(self, rng, state, sweep):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_chains(Broken(), num_sweeps=5, executor=2)


@pytest.mark.parametrize(
    "bad", [{"num_sweeps": 0}, {"num_chains": 0}, {"num_warmup": 5}, {"executor": 0}]
)
def test_bad_lengths_are_refused(bad):
    with pytest.raises(InputError):
        run_chains(Wandering(), **{"num_sweeps": 5} | bad)


@pytest.mark.parametrize("executor", [1, 3])
def test_jobs_come_back_with_their_indices(executor):
    assert dict(run_jobs(pow, 2, [5, 0, 3], executor=executor)) == {0: 32, 1: 1, 2: 8}


def test_threads_that_start_together_compile_once():
    import jax

    traces, compilations = [], []

    @jax.jit
    def wander_once(state):
        traces.append(time.sleep(0.05))
        return (state + 1) % 5

    class Compiled(Wandering):
        def step(self, rng, state, sweep):
            return np.asarray(wander_once(state)), {}

    def listen(event, seconds, fun_name="", **_):
        if "backend_compile" in event and "wander_once" in fun_name:
            compilations.append(fun_name)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        run_chains(Compiled(), num_sweeps=3, executor=4)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert (len(traces), len(compilations)) == (1, 1)
