"""Finish a run that was stopped, or extend one that finished.

The draws are those of an unbroken run. The result replaces the one in the folder, and keeps the
acts that you cut, merged or named.
"""

import argparse

import dialact
from dialact.commands.fit import show
from dialact.commands.flags import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of the run")
    parser.add_argument(
        "--sweeps", type=int, metavar="N", help="the new length of each chain, in all"
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="finish a run that was started to replace the folder's result, and replace it",
    )
    options.add_running(parser)


def run(args: argparse.Namespace) -> None:
    """Carry on, save and summarise."""
    fit = dialact.resume(
        args.directory, args.sweeps, overwrite=args.overwrite, **options.running(args)
    )
    show(fit, args.directory, args.report)
