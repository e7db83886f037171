"""A Dask cluster as a standard executor, with a value sent once to each worker."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from dialact.models.errors import InputError


class _Holder(WorkerPlugin):
    """Keeps a value on every worker.

    Scattered data dies with the workers that hold it, and Dask drops its spare copies. A plugin
    stays put, and the scheduler hands it to each worker that joins or restarts.
    """

    def __init__(self, value: Any) -> None:
        self.value = value


@contextmanager
def open_cluster(client: Client | str, shared: Any) -> Iterator[tuple[Executor, Callable[[], Any]]]:
    """Yield the cluster's executor, and a function that returns `shared` on any of its workers."""
    with ExitStack() as stack:
        cluster: Any = stack.enter_context(_connect(client)) if isinstance(client, str) else client
        name = f"dialact-{uuid.uuid4().hex}"
        cluster.register_plugin(_Holder(shared), name=name)
        stack.callback(cluster.unregister_worker_plugin, name)
        yield cluster.get_executor(pure=False), partial(_held, name)


def _connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _held(name: str) -> Any:
    holder = get_worker().plugins[name]
    assert isinstance(holder, _Holder)
    return holder.value
