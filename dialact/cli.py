"""The command line: a thin skin over the Python calls."""

import argparse
import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from platformdirs import user_cache_path

from dialact import __version__, commands
from dialact.models.errors import InputError
from dialact.terminal import plain

BAD_INPUT, INTERRUPTED = 2, 130
COMMANDS = [found.name for found in pkgutil.iter_modules(commands.__path__) if not found.ispkg]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Give the one line that matters, without the usage."""
        raise InputError(f"{message} (see '{self.prog} --help')")


def build_parser() -> argparse.ArgumentParser:
    """Gather every command's flags."""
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
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
        _collect_garbage_seldom()
        _cache_compilations()
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader of a pipe has left. Without this, Python complains of it again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"dialact: {plain(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("dialact: interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 0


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
