"""Try dialact on a bundled corpus of synthetic dialogues."""

import argparse
from itertools import count
from pathlib import Path

import dialact
from dialact.commands.fit import show
from dialact.commands.flags import options

FOLDER = "dialact-demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument(
        "-o", "--output", metavar="DIR", help=f"default: {FOLDER}, numbered if that exists"
    )
    options.add_overwrite(parser)
    options.add_no_report(parser)


def run(args: argparse.Namespace) -> None:
    """Fit the default model to the bundled corpus."""
    output = args.output or (FOLDER if args.overwrite else _unused_folder())
    corpus = dialact.datasets.load("demo")
    fit = dialact.fit(corpus, output=output, overwrite=args.overwrite, report=args.report)
    show(fit, output, args.report)


def _unused_folder() -> str:
    names = (f"{FOLDER}-{number}" if number > 1 else FOLDER for number in count(1))
    return next(name for name in names if not Path(name).exists())
