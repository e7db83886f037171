"""Chains on a real Dask cluster of separate processes."""

import os
import signal
from collections import Counter

import pytest
from wandering import Wandering, assert_same_draws

from dialact import InputError
from dialact.inference import driver
from dialact.inference.driver import advance, run_chains
from dialact.inference.running.chains import Run
from dialact.inference.running.executors import run_jobs

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    monkeypatch.setattr(driver, "REMOTE_SEGMENT", (0.0, 10))


def events(log, kind):
    lines = (line.split() for line in log.read_text().splitlines())
    return Counter(int(pid) for event, pid in lines if event == kind)


def test_the_kernel_travels_once_to_each_worker_and_gives_the_draws_of_threads(client, tmp_path):
    log = tmp_path / "log"
    draws = run_chains(Wandering(log=log), num_sweeps=60, executor=client)
    assert_same_draws(draws, run_chains(Wandering(), num_sweeps=60))
    workers = set(client.run(os.getpid).values())
    assert len(workers - {os.getpid()}) == 2
    assert set(events(log, "stepped")) == workers
    assert events(log, "arrived") == dict.fromkeys(workers, 1)
    left = client.run(
        lambda dask_worker: [name for name in dask_worker.plugins if "dialact" in name]
    )
    assert not any(left.values())


def test_jobs_run_on_a_scheduler_given_by_address(client):
    results = dict(run_jobs(pow, 2, [5, 0, 3], executor=client.scheduler.address))
    assert results == {0: 32, 1: 1, 2: 8}


def test_the_command_line_gives_the_same_result_on_a_cluster(client, command, demo_file, tmp_path):
    arguments = ["fit", demo_file, "--chains", 2, "--sweeps", 25, "--no-report", "-o"]
    assert command(*arguments, tmp_path / "threads")[0] == 0
    assert command(*arguments, tmp_path / "dask", "--scheduler", client.scheduler.address)[0] == 0
    first, second = (tmp_path / name / "assignments.csv" for name in ("threads", "dask"))
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_killed_workers_lose_nothing(client, tmp_path):
    log = tmp_path / "log"
    doomed = set(client.run(os.getpid).values())
    remaining = set(doomed)

    def kill(run):
        while run.num_sweeps >= 20 and remaining:
            os.kill(remaining.pop(), signal.SIGKILL)

    kernel = Wandering(pause=0.002, log=log)
    run = advance(kernel, Run.start(4, 0), 80, executor=client, on_progress=kill)
    assert_same_draws(run.draws(), run_chains(Wandering(), num_sweeps=80))
    assert set(events(log, "stepped")) > doomed


@pytest.mark.parametrize("dying", ["workers", "scheduler"])
def test_a_run_whose_cluster_has_died_says_so(monkeypatch, dying):
    monkeypatch.setattr("dialact.inference.running.dask.GRACE_SECONDS", 0.5)
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        distributed.LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):

        def end(run):
            if dying == "workers":
                cluster.scale(0)
            else:
                cluster.sync(cluster.scheduler.close)

        with pytest.raises(InputError, match="have all died"):
            advance(
                Wandering(pause=0.002), Run.start(2, 0), 10**5, executor=client, on_progress=end
            )
