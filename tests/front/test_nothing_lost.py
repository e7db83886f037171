"""What a folder holds after two commands at once, a kill, a failed move or a full disk."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import dialact
from dialact import InputError, cli
from dialact.commands import acts
from dialact.files import write_text
from dialact.outputs import CHECKPOINT, RESULT_FILES
from dialact.store import staging
from dialact.store.lock import locked

NAMES = ["first", "second", "dropped", "added"]
OLD = {"first": b"old", "second": b"old", "dropped": b"old", "mine": b"mine"}
NEW = {"first": b"new", "second": b"new", "added": b"new", "mine": b"mine"}


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def original(demo_fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    demo_fit.save(folder, report=False)
    return folder


@pytest.fixture
def saved(original, tmp_path):
    return shutil.copytree(original, tmp_path / "saved")


def replace_files(folder):
    folder.mkdir()
    for name, content in OLD.items():
        (folder / name).write_bytes(content)
    with staging.replacing_together(folder, NAMES) as aside:
        for name in NEW.keys() - {"mine"}:
            (aside / name).write_bytes(b"new")


def before_each_move(monkeypatch, action):
    replace, moves = Path.replace, itertools.count()
    monkeypatch.setattr(Path, "replace", lambda *paths: (action(next(moves)), replace(*paths)))


def test_a_kill_at_any_move_mixes_nothing_and_is_cleared_up(tmp_path, monkeypatch):
    # A copy of the folder is what a kill at that moment would leave.
    with monkeypatch.context() as patch:
        before_each_move(patch, lambda n: shutil.copytree(tmp_path / "live", tmp_path / f"at{n}"))
        replace_files(tmp_path / "live")
    assert contents(tmp_path / "live") == NEW
    recovered = []
    for killed in sorted(tmp_path.glob("at*")):
        assert not {b"old", b"new"} <= set(contents(killed).values())
        staging.recover(killed)
        recovered.append(contents(killed))
    assert recovered == [OLD] * 4 + [NEW] * 3


@pytest.mark.parametrize("move", range(7))
@pytest.mark.parametrize("failure", [PermissionError, KeyboardInterrupt])
def test_a_move_that_fails_mixes_nothing(tmp_path, monkeypatch, move, failure):
    def fail(number):
        if number == move:
            raise failure

    before_each_move(monkeypatch, fail)
    with pytest.raises(failure):
        replace_files(tmp_path / "out")
    assert contents(tmp_path / "out") in ([OLD] if failure is PermissionError else [OLD, NEW])


def test_a_file_that_another_program_holds_is_named(command, saved, monkeypatch):
    def held(source, target, replace=Path.replace):
        if saved / "assignments.csv" in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return replace(source, target)

    before = contents(saved)
    monkeypatch.setattr(Path, "replace", held)
    status, output, error = command("acts", saved, "--cut=2", "--overwrite", "--no-report")
    assert (status, output) == (2, "")
    assert error.startswith(f"dialact: {saved / 'assignments.csv'}: ")
    assert "close it" in error
    assert contents(saved) == before


def test_opening_a_fit_clears_away_what_a_kill_left(saved):
    for name in (".partial-save/new/fit.npz", ".partial-a1b2c3d4/x", f".partial-1-{CHECKPOINT}"):
        (saved / name).parent.mkdir(parents=True, exist_ok=True)
        (saved / name).write_text("private")
    with locked(saved), ThreadPoolExecutor() as other:
        other.submit(dialact.load, saved).result()
        assert (saved / staging.STAGING).exists()
    dialact.load(saved)
    assert set(contents(saved)) < set(RESULT_FILES)


def test_writing_a_file_clears_away_its_own_leftovers_alone(tmp_path):
    for name in ("[a].txt", "b-[a].txt"):
        (tmp_path / f".partial-a1b2c3d4-{name}").touch()
    write_text("", tmp_path / "[a].txt")
    assert set(contents(tmp_path)) == {"[a].txt", ".partial-a1b2c3d4-b-[a].txt"}


def test_a_full_disk_names_the_file_and_leaves_the_old_result(demo_fit, saved):
    resource = pytest.importorskip("resource")
    before, limits = contents(saved), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["fit.npz"]) // 2, limits[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)) as failure:
            demo_fit.save(saved, overwrite=True, report=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.filename == str(saved / "fit.npz")
    assert contents(saved) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "fit {corpus} -o {saved} --overwrite",
        "demo -o {saved} --overwrite",
        "resume {saved} --sweeps 99",
        "acts {saved} --cut 2 --overwrite",
        "teach {saved} {corpus}",
        "update {saved} {corpus} -o {saved} --overwrite",
        "export {saved} -o {saved}",
    ],
)
def test_a_folder_in_use_is_refused(command, demo_file, saved, arguments):
    before = contents(saved)
    words = [word.format(corpus=demo_file, saved=saved) for word in arguments.split()]
    with locked(saved / ".." / "saved"), ThreadPoolExecutor() as other:
        status, _, error = other.submit(command, *words).result()
    assert status == 2
    assert "Another dialact command" in error
    assert contents(saved) == before


def test_a_fit_never_replaces_its_own_input(command, saved):
    before = contents(saved)
    status, _, error = command("fit", saved / "assignments.csv", "-o", saved, "--overwrite")
    assert (status, contents(saved)) == (2, before)
    assert "among the inputs" in error


def test_a_lock_holds_between_processes_and_ends_with_its_holder(tmp_path):
    script = (
        "import sys; from dialact.store.lock import locked\n"
        "with locked(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="Another dialact command"), locked(tmp_path):
            pass
        holder.kill()
    with locked(tmp_path), locked(tmp_path / "made" / "for it"):
        pass
    assert contents(tmp_path) == {}


def test_names_are_saved_though_nobody_reads_the_listing(saved, monkeypatch):
    def closed_pipe(*arguments):
        raise BrokenPipeError

    monkeypatch.setattr(acts, "print", closed_pipe, raising=False)
    arguments = ["acts", str(saved), "--name", "0=hello", "--overwrite", "--no-report"]
    with pytest.raises(BrokenPipeError):
        acts.run(cli.build_parser().parse_args(arguments))
    assert dialact.load(saved).names[0] == "hello"
