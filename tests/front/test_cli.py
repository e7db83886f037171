import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from wandering import assert_same_draws

import dialact
from dialact import cli
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.driver import advance, run_chains
from dialact.store import folders

needs_signals = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def test_help_imports_nothing_heavy_and_an_import_sets_up_no_cache():
    script = (
        "import os, sys; from dialact.cli import build_parser; build_parser([]).format_help();"
        "print(*{'jax', 'numpy', 'pandas', 'scipy'} & set(sys.modules),"
        "*(name for name in os.environ if name.startswith('JAX_')))"
    )
    clean = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean, text=True) == "\n"


def test_every_public_name_can_be_imported():
    assert all(getattr(dialact, name) for name in dialact.__all__)
    assert not hasattr(dialact, "nothing")


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_has_help(command, capsys, name):
    with pytest.raises(SystemExit) as stopped:
        command(name, "--help")
    assert stopped.value.code == 0
    assert f"usage: dialact {name}" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="the cache folder is set by XDG_CACHE_HOME")
def test_compilations_are_cached_in_the_users_folder_unless_they_chose_one(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {"XDG_CACHE_HOME": str(tmp_path)})
    cli._cache_compilations()
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == str(tmp_path / "dialact" / "jax")
    os.environ["JAX_COMPILATION_CACHE_DIR"] = "mine"
    cli._cache_compilations()
    assert os.environ["JAX_COMPILATION_CACHE_DIR"] == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit missing.csv -o out", "missing.csv"),
        ("fit empty.csv -o out", "empty"),
        ("fit numbers.csv -o out", "--text-column"),
        ("fit numbers.csv", "-o"),
        ("fit numbers.csv -o out --sweeps 0", "sweeps"),
        ("fit numbers.csv -o out --sweeps many", "--sweeps"),
        ("fit numbers.csv -o out --model crp --method vi", "not crp"),
        ("fit numbers.csv -o out --threads 0", "threads"),
        ("fit numbers.csv -o empty.csv", "not a writable folder"),
        ("predict out numbers.csv -o new.csv", "no saved fit"),
        ("predict out numbers.csv -o empty.csv", "--overwrite"),
        ("predict out numbers.csv -o numbers.csv --overwrite", "among the inputs"),
        ("predict out numbers.csv -o new.xls", ".xlsx"),
        ("resume out", "no saved fit"),
        ("acts out --name yes", "ACT=NAME"),
        ("acts out --merge 1 2", "commas"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(
    command, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "numbers.csv").write_text("a,b\n1,2\n3,4\n")
    status, output, error = command(*arguments.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error
    assert {path.name for path in tmp_path.iterdir()} == {"empty.csv", "numbers.csv"}


def test_an_analyst_gets_to_named_acts_and_predictions(command, demo_file, demo_fit, tmp_path):
    out, new = tmp_path / "out", tmp_path / "new.csv"
    status, output, _ = command("fit", demo_file, "-o", out, "--chains", 2, "--sweeps", 60)
    assert status == 0
    assert all(word in output for word in ("R-hat", "purity", "pairwise F", "AMI", "report.html"))
    assert_same_draws(dialact.load(out).draws, demo_fit.draws)

    changes = ["--cut", 5, "--name", "0=first", "1,2=second", "--merge", "3,4", "--no-report"]
    assert "Not saved" in command("acts", out, *changes)[1]
    assert dialact.load(out).names == demo_fit.names
    assert command("acts", out, *changes, "--overwrite")[0] == 0
    named = pd.read_csv(out / "assignments.csv")["cluster"]
    assert named.nunique() == 3
    assert (named == "second").tolist() == [act in (1, 2) for act in demo_fit.cut(5).labels]

    assert command("predict", out, demo_file, "-o", new, "--probabilities")[0] == 0
    predicted = pd.read_csv(new)
    assert (predicted["cluster"] == named).mean() > 0.9
    assert {"p_unseen", "p(first)", "p(second)"} < set(predicted)


def await_checkpoint(process, folder):
    """Wait until a running command has saved some sweeps of every chain."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        assert process.poll() is None, process.communicate()
        checkpoint = folders.read_checkpoint(folder)
        if checkpoint and checkpoint[1].run.num_sweeps:
            return
        time.sleep(0.1)
    pytest.fail("No checkpoint appeared.")


@needs_signals
def test_a_run_survives_being_killed_and_then_interrupted(start_command, demo_file, tmp_path):
    running = ["--checkpoint-seconds", 0, "--no-report"]
    first = start_command(
        "fit", demo_file, "-o", tmp_path, "--chains=2", "--sweeps=99999", *running
    )
    await_checkpoint(first, tmp_path)
    first.kill()
    assert first.wait() == -signal.SIGKILL

    checkpoint = tmp_path / folders.CHECKPOINT
    killed_at = checkpoint.stat().st_mtime_ns
    second = start_command("resume", tmp_path, *running)
    while checkpoint.stat().st_mtime_ns == killed_at:
        assert second.poll() is None, second.communicate()
        time.sleep(0.05)
    second.send_signal(signal.SIGINT)
    output, _ = second.communicate(timeout=300)
    assert second.returncode == 130
    assert "dialact resume" in output

    run = json.loads((tmp_path / "summary.json").read_text())["run"]
    assert run["interrupted"]
    fit = dialact.load(tmp_path)
    assert fit.draws.trace["num_clusters"].shape[1] == run["sweeps_drawn"]
    # The signal finds the chains at any lengths, so they are made level before they are compared.
    saved = fit.solution.inference.run
    level = max(chain.num_sweeps for chain in saved.chains) + 1
    kernel = CollapsedGibbs(fit.model, fit.data, annealing=saved.annealing)
    assert_same_draws(
        advance(kernel, saved, level).draws(), run_chains(kernel, num_chains=2, num_sweeps=level)
    )
    assert {path.name for path in tmp_path.iterdir()} < set(folders.RESULT_FILES)
