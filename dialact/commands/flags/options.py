"""The flags that say where work runs and what it may replace."""

import argparse
from typing import Any

from dialact.outputs import CHECKPOINT_SECONDS


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say where jobs run."""
    group = parser.add_argument_group("workers", "These never change the result.")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    either.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://HOST:8786"
    )


def executor(args: argparse.Namespace) -> str | int | None:
    """Return the executor that those flags name."""
    chosen: str | int | None = args.scheduler or args.threads
    return chosen


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    """Add the flag without which no result is replaced."""
    parser.add_argument("--overwrite", action="store_true", help="replace an existing result")


def add_no_text(parser: argparse.ArgumentParser, help: str) -> None:
    """Add the flag that keeps the corpus's text out of what a command writes."""
    parser.add_argument("--no-text", dest="text", action="store_false", help=help)


def add_no_report(parser: argparse.ArgumentParser) -> None:
    """Add the flags that leave out the report, or the corpus's text from it."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--no-report", dest="report", action="store_false", help="do not write report.html"
    )
    either.add_argument(
        "--no-text",
        dest="report",
        action="store_const",
        const="no-text",
        default=True,
        help="write a report.html that can be shared: no utterance, word or speaker's name",
    )


def add_running(parser: argparse.ArgumentParser) -> None:
    """Add the flags of a command that samples into a folder."""
    add_no_report(parser)
    parser.add_argument(
        "--checkpoint-seconds",
        type=float,
        default=CHECKPOINT_SECONDS,
        metavar="S",
        help="save a long run this often (default: %(default).0f)",
    )
    add_workers(parser)


def running(args: argparse.Namespace) -> dict[str, Any]:
    """Return those flags as keywords of `dialact.fit` and `dialact.resume`."""
    return {
        "report": args.report,
        "checkpoint_seconds": args.checkpoint_seconds,
        "executor": executor(args),
    }
