"""Imports that are needed after sampling, made while a core would otherwise wait for JAX."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module


def needed_to_save(*, scores: bool, report: bool) -> list[str]:
    """List the slow modules that summing up and saving a fit will import."""
    modules = ["arviz_stats.base", "h5netcdf", "h5py"]
    return modules + ["sklearn.metrics"] * scores + ["dialact.report"] * report


@contextmanager
def importing(modules: Sequence[str]) -> Iterator[None]:
    """Import modules in a thread during the block. A failure shows where one is used."""
    thread = ThreadPoolExecutor(1)
    try:
        for name in modules:
            thread.submit(import_module, name)
        yield
    finally:
        thread.shutdown(cancel_futures=True)
