"""The manual's Python examples run, and its commands and links are real."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest

from dialact import Fit
from dialact.cli import build_parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    """Return each fenced block, padded so that its line numbers are the page's."""
    text = page.read_text(encoding="utf-8")
    fenced = re.finditer(r"^```([^\n]*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return [
        "\n" * text.count("\n", 0, block.start(2)) + block[2]
        for block in fenced
        if block[1] in languages
    ]


def commands(page):
    text = "".join(blocks(page, ("", "sh", "bash", "console"))).replace("\\\n", " ")
    return re.findall(r"^(?:\$ )?(?:\S*/)?dialact ([^\n|>]+)", text, re.MULTILINE)


def pages(condition):
    chosen = [page for page in PAGES if condition(page)]
    return pytest.mark.parametrize("page", chosen, ids=[page.name for page in chosen])


@pages(lambda page: blocks(page, ["python"]))
def test_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, ["python"]):
        exec(compile(block, str(page), "exec"), namespace)


@pages(commands)
def test_commands_use_flags_that_exist(page):
    for line in commands(page):
        if not re.search(r"\[|--help|--version", line):
            assert build_parser().parse_args(shlex.split(line, comments=True)).run


@pages(lambda page: True)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pages(lambda page: True)
def test_dotted_names_resolve(page):
    """A name may leave out ``dialact.``, and ``fit.`` stands for the class `Fit`."""
    roots = "dialact|models|inference|evaluation|fit|Fit"
    names = re.findall(rf"`((?:{roots})(?:\.\w+)+)", page.read_text(encoding="utf-8"))
    for name in names:
        root, attribute, *_ = name.split(".")
        if root in ("fit", "Fit"):
            assert attribute in {*dir(Fit), *Fit.__annotations__, "npz"}, name
        else:
            assert (
                pkgutil.resolve_name(name if root == "dialact" else f"dialact.{name}") is not None
            )
