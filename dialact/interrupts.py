"""Ctrl-C on the command line, answered wherever it lands.

Python raises `KeyboardInterrupt` in whatever code is running. In a callback of the garbage
collector, and JAX has one, it is printed and forgotten. In the import of a compiled module it can
crash the process.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import NoReturn

INTERRUPTED = 130
"""The exit status by which a shell knows Ctrl-C."""

_RETRY_SECONDS = 0.02
_unfinished: list[None] = []
pressed = threading.Event()
"""Set by Ctrl-C, since a library may turn the exception into an error of its own."""


def listen() -> None:
    """Take over Ctrl-C for this process, unless it was started to ignore it."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _answer)
        sys.unraisablehook = _raise_again


@contextmanager
def must_unwind() -> Iterator[None]:
    """Mark a block with something to save or clear away, which Ctrl-C may not simply abandon."""
    _unfinished.append(None)
    try:
        yield
    finally:
        _unfinished.pop()


def leave() -> NoReturn:
    """End the process now, without waiting for any thread that is still compiling."""
    with suppress(OSError, RuntimeError):
        sys.stdout.flush()
        print("dialact: interrupted.", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)


def _answer(number: int, frame: FrameType | None) -> None:
    pressed.set()
    files = [caller.f_code.co_filename for caller, _ in walk_stack(frame)]
    if not any(file.startswith("<frozen importlib") for file in files):
        raise KeyboardInterrupt
    if not _unfinished:
        leave()
    _retry()


def _raise_again(unraisable: "sys.UnraisableHookArgs") -> None:
    if unraisable.exc_type is KeyboardInterrupt:
        _retry()
    else:
        sys.__unraisablehook__(unraisable)


def _retry() -> None:
    if sys.platform == "win32":
        press = partial(signal.raise_signal, signal.SIGINT)
    else:
        # Only a signal to the main thread itself wakes it from a wait.
        press = partial(signal.pthread_kill, threading.main_thread().ident or 0, signal.SIGINT)
    threading.Timer(_RETRY_SECONDS, press).start()
