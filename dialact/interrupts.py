"""Ctrl-C on the command line, answered wherever it lands.

Python raises `KeyboardInterrupt` in whatever code is running. In a callback of the garbage
collector, and JAX has one, it is printed and forgotten. In the import of a compiled module it can
crash the process.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import NoReturn

INTERRUPTED = 130
"""The exit status by which a shell knows Ctrl-C."""

_RETRY_SECONDS = 0.02
_blocks: list[tuple[Callable[[], bool], Callable[[], None]]] = []
pressed = threading.Event()
"""Set by Ctrl-C, since a library may turn the exception into an error of its own."""


def listen() -> None:
    """Take over Ctrl-C for this process, unless it was started to ignore it."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _answer)
        sys.unraisablehook = _raise_again


@contextmanager
def must_unwind(
    when: Callable[[], bool] = lambda: True, otherwise: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Mark a block that has something to save or clear away, so that Ctrl-C raises in it.

    Parameters
    ----------
    when
        Tells whether that is so yet. If the innermost block says no, Ctrl-C ends the process at
        once, with no wait for an import or a compilation.
    otherwise
        Tidies up for this block when the process is ended from a block within it.
    """
    _blocks.append((when, otherwise))
    try:
        yield
    finally:
        _blocks.pop()


def leave() -> NoReturn:
    """End the process now, without waiting for any thread."""
    for _, tidy in reversed(_blocks):
        tidy()
    with suppress(OSError, RuntimeError):
        sys.stdout.flush()
        # A new line takes the message clear of a progress bar.
        print("\n" * sys.stderr.isatty() + "dialact: interrupted.", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)


def _answer(number: int, frame: FrameType | None) -> None:
    pressed.set()
    files = [caller.f_code.co_filename for caller, _ in walk_stack(frame)]
    importing = any(file.startswith("<frozen importlib") for file in files)
    unwinds = _blocks[-1][0]() if _blocks else not importing
    if not unwinds:
        leave()
    if not importing:
        raise KeyboardInterrupt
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
