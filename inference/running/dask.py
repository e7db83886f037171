"""A Dask cluster as a standard executor, with a value sent once to each worker."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from dialact.models.errors import InputError

GRACE_SECONDS = 20.0
"""How long a cluster may go without workers, which is time for Dask to start dead ones again."""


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
        stack.callback(_release, cluster, name)
        executor, ended = cluster.get_executor(pure=False), threading.Event()
        threading.Thread(target=_watch, args=(cluster, executor, ended), daemon=True).start()
        stack.callback(ended.set)
        try:
            yield executor, partial(_held, name)
        except (CancelledError, KilledWorker, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not ended.is_set():
                raise
            raise InputError(
                "The Dask workers have all died, or their scheduler has. Their logs say why; too "
                "little memory is a common cause. Start them again, and carry the run on."
            ) from error


def _watch(cluster: Any, executor: Executor, ended: threading.Event) -> None:
    """Cancel the jobs of a cluster that has lost its workers, which Dask would await for ever."""
    last_seen = None
    with suppress(OSError, RuntimeError, CancelledError):
        if cluster.nthreads():
            last_seen = time.monotonic()
        else:
            # A batch system may keep the first workers in its queue for hours.
            logging.getLogger("dialact").warning("Waiting for a worker to join the Dask cluster.")
        while last_seen is None or time.monotonic() - last_seen < GRACE_SECONDS:
            if ended.wait(GRACE_SECONDS / 20):
                return
            if cluster.nthreads():
                last_seen = time.monotonic()
        ended.set()
        executor.shutdown(wait=False)


def _release(cluster: Any, name: str) -> None:
    if cluster.status == "running":
        with suppress(OSError):
            cluster.unregister_worker_plugin(name)


def _connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error


def _held(name: str) -> Any:
    holder = get_worker().plugins[name]
    assert isinstance(holder, _Holder)
    return holder.value
