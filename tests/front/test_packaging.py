"""The package as a user installs it. Nothing here needs the network."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INNER = ("models", "inference", "evaluation")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, target):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, requirement)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix() for path in paths}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in ("dialact", *INNER):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def expected_files(source):
    front = {name for name in files_in(source / "dialact") if name.split("/")[0] not in INNER}
    return front | {f"{package}/{name}" for package in INNER for name in files_in(source / package)}


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source archive, so that this is complete too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_dialact_and_nothing_else(wheel, expected_files):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {f"dialact/{name}" for name in expected_files}


def test_the_demo_runs_from_the_wheel_outside_the_checkout(wheel, tmp_path, child_environment):
    site = tmp_path / "site"
    install(wheel, site)
    options = {"cwd": tmp_path, "env": child_environment | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import dialact.models as m; print(m.__file__)", **options)
    assert Path(where.strip()).is_relative_to(site)
    assert "AMI" in run(sys.executable, site / "bin" / "dialact", "demo", **options)
    assert (tmp_path / "dialact-demo" / "report.html").stat().st_size > 10_000


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_a_git_url_installs_the_same_files(source, expected_files, tmp_path):
    repository = shutil.copytree(source, tmp_path / "repository", symlinks=True)
    identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *arguments, cwd=repository)
    install(f"git+{repository.as_uri()}", tmp_path / "site")
    assert files_in(tmp_path / "site" / "dialact") == expected_files
