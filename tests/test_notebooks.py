"""The notebooks run, and are saved with outputs that are fit to publish."""

import json
import re

import nbformat
import pytest
import refresh
from nbclient.exceptions import CellExecutionError

ON_THE_DEMO = {
    r'load\("dihana"\)': 'load("demo")',
    r"^sweeps, minutes = .*": "sweeps, minutes = 40, 1e-6",
    r"^sweeps, held_out = .*": "sweeps, held_out = 20, 0.5",
}
"""Two notebooks are saved from long runs on a public corpus, which a test cannot download."""

each_notebook = pytest.mark.parametrize("path", refresh.NOTEBOOKS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def kernel(child_environment):
    """One for all, so that libraries are imported and samplers compiled only once."""
    with refresh.start_kernel(child_environment) as started:
        yield started


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def draws(cell):
    return any(kind.startswith("image/") for out in cell.outputs for kind in out.get("data", {}))


def run(kernel, source):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    refresh.execute(notebook, kernel)
    return notebook.cells[0].outputs


@each_notebook
def test_a_notebook_runs_without_warnings_and_draws_its_saved_figures(path, kernel):
    saved, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    for cell in cells(fresh, "code"):
        for line, replacement in ON_THE_DEMO.items():
            cell.source = re.sub(line, replacement, cell.source, flags=re.MULTILINE)
    refresh.execute(fresh, kernel)
    figures = list(map(draws, cells(fresh, "code")))
    assert any(figures)
    assert figures == list(map(draws, cells(saved, "code")))


@each_notebook
def test_a_notebook_is_saved_small_and_run_in_order_with_no_local_paths(path):
    code = cells(nbformat.read(path, as_version=4), "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert path.stat().st_size < 400_000
    outputs = json.dumps([cell.outputs for cell in code])
    assert not re.search(r"(?<![\w/+])/(home|Users|tmp|opt)/|site-packages", outputs)


@each_notebook
def test_one_line_chooses_the_corpus(path):
    lines = "\n".join(cell.source for cell in cells(nbformat.read(path, as_version=4), "code"))
    (line,) = re.findall(r'.*"(?:demo|dihana)".*', lines)
    assert line.startswith("corpus = ")


@each_notebook
def test_a_notebooks_links_lead_somewhere(path):
    prose = "\n".join(cell.source for cell in cells(nbformat.read(path, as_version=4), "markdown"))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_a_progress_bar_is_dropped_but_a_warning_beside_it_fails(kernel):
    bar = "import tqdm, warnings\nfor _ in tqdm.trange(2, leave=False): "
    assert run(kernel, bar + "pass") == []
    with pytest.raises(refresh.NotebookWarningError, match="careful"):
        run(kernel, bar + "warnings.warn('careful')")


def test_a_notebook_cannot_lean_on_the_names_of_an_earlier_one(kernel):
    run(kernel, "left_over = 1")
    with pytest.raises(CellExecutionError, match="left_over"):
        run(kernel, "left_over")
