"""Run the notebooks, and save them with their new outputs: all of them, or those named."""

import argparse
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbformat import NotebookNode

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))

_PROGRESS_BAR = re.compile(r"\r[^\r\n]*")


class NotebookWarningError(Exception):
    """A cell wrote more than a progress bar to stderr."""


@contextmanager
def start_kernel(environment: Mapping[str, str]) -> Iterator[AsyncKernelManager]:
    """Start this Python as a kernel, in a folder that is removed with all that it writes."""
    with tempfile.TemporaryDirectory() as folder:
        # Sockets in that folder, where the system has them, so that no port is opened.
        sockets = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        kernel = AsyncKernelManager(**sockets)
        # Otherwise the figures would depend on the caller's backend.
        inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
        run_sync(kernel.start_kernel)(cwd=folder, env={**environment, **inline})
        try:
            yield kernel
        finally:
            run_sync(kernel.shutdown_kernel)()


def execute(notebook: NotebookNode, kernel: AsyncKernelManager) -> None:
    """Run a notebook with no names left over from an earlier one, and replace its outputs.

    Progress bars are dropped, and a warning is an error.
    """
    notebook.cells.append(nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, record_timing=False)
    try:
        client.execute()
    finally:
        notebook.cells.pop()
        if client.kc is not None:
            client.kc.stop_channels()
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in [out for out in cell.get("outputs", []) if out.get("name") == "stderr"]:
            if warning := _PROGRESS_BAR.sub("", output.text).strip():
                raise NotebookWarningError(f"This cell warns:\n\n{cell.source}\n\n{warning}")
            cell.outputs.remove(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, default=NOTEBOOKS)
    with tempfile.TemporaryDirectory() as cache:
        # Each notebook gets a new kernel, as a reader's would, but need not compile again.
        environment = {"JAX_COMPILATION_CACHE_DIR": cache, **os.environ}
        for path in parser.parse_args().notebooks:
            print(path.name, flush=True)
            notebook = nbformat.read(path, as_version=4)
            with start_kernel(environment) as kernel:
                execute(notebook, kernel)
            nbformat.write(notebook, path)


if __name__ == "__main__":
    main()
