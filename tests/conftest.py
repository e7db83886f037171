"""Fixtures that several test files share."""

import os
import signal
import subprocess
import sys

import pytest

import dialact
from dialact import cli


@pytest.fixture(scope="session")
def demo_corpus():
    return dialact.datasets.load("demo")


@pytest.fixture(scope="session")
def demo_fit(demo_corpus):
    return dialact.fit(demo_corpus, chains=2, sweeps=60)


@pytest.fixture(scope="session")
def demo_file(demo_corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "demo.csv"
    demo_corpus.table.to_csv(path, index=False)
    return path


@pytest.fixture
def command(capsys, monkeypatch):
    """Run the command line in this process, and return its status, output and errors."""
    for process_wide in ("_cache_compilations", "_collect_garbage_seldom"):
        monkeypatch.setattr(cli, process_wide, lambda: None)

    def run(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def child_environment(tmp_path_factory):
    """Variables for child processes, which share a compilation cache that is not the user's."""
    return os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path_factory.mktemp("jax"))}


@pytest.fixture
def start_command(child_environment):
    """Start the command line as a process of its own."""
    started = []
    # A test run in the background ignores Ctrl-C, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments):
        started.append(
            subprocess.Popen(
                [sys.executable, "-m", "dialact", *map(str, arguments)],
                env=child_environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
