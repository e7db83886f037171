"""The command line: a thin skin over the Python calls."""

import argparse
import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from platformdirs import user_cache_path

from dialact import __version__, commands, interrupts
from dialact.models.errors import InputError
from dialact.terminal import plain

BAD_INPUT = 2
COMMANDS = [found.name for found in pkgutil.iter_modules(commands.__path__) if not found.ispkg]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Give the one line that matters, without the usage."""
        raise InputError(f"{message} (see '{self.prog} --help')")


def build_parser(wanted: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """List every command, with the flags of those `wanted`, which can be slow to import."""
    parser = _Parser(
        prog="dialact",
        description="Find the dialogue acts in unlabelled conversations, and how many there are.",
        epilog="New here? Run 'dialact demo', then 'dialact fit TRANSCRIPTS -o FOLDER'.",
    )
    parser.add_argument("--version", action="version", version=f"dialact {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"dialact.commands.{name}")
        description = module.__doc__ or ""
        command = subparsers.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name in wanted:
            module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Without `argv`, the process is the command's."""
    if argv is not None:
        return _run(argv)
    interrupts.listen()
    _do_without_xarray()
    try:
        return _run(sys.argv[1:])
    finally:
        if interrupts.pressed.is_set():
            interrupts.leave()


def _run(argv: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser(argv[:1]).parse_args(argv or ["--help"])
        _collect_garbage_seldom()
        _cache_compilations()
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader of a pipe has left. Without this, Python complains of it again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"dialact: {plain(_explained(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return interrupts.INTERRUPTED
    return 0


def _explained(error: Exception) -> str:
    if not isinstance(error, OSError) or error.filename is None:
        return str(error)
    advice = " If another program has it open, close it." * isinstance(error, PermissionError)
    return f"{error.filename}: {error.strerror}.{advice}"


def _do_without_xarray() -> None:
    """Have ArviZ load as it does where xarray is not installed, which saves over a second.

    Commands use only its functions on arrays. With xarray, it also imports Matplotlib and Dask.
    """
    modules: dict[str, Any] = sys.modules
    modules.setdefault("xarray", None)


def _collect_garbage_seldom() -> None:
    """Spare the collector from combing through imported libraries, while running and on exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _cache_compilations() -> None:
    """Have JAX keep what it compiles in the user's cache folder, unless they chose otherwise.

    JAX reads these when it is imported, which not every command needs.
    """
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # With a read-only home there is no cache, and every run compiles.
        with suppress(OSError):
            folder = user_cache_path("dialact", appauthor=False, ensure_exists=True)
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder / "jax")
    is_off = os.environ.get("JAX_ENABLE_COMPILATION_CACHE", "").lower() in ("0", "false")
    if not is_off and (compiled := os.environ.get("JAX_COMPILATION_CACHE_DIR")):
        os.environ.setdefault("DIALACT_KERNEL_DIR", f"{compiled}/dialact-kernels")
