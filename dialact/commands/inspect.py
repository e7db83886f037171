"""Show what dialact understands of some transcripts, without fitting them."""

import argparse

from dialact import readers
from dialact.commands.flags.inputs import add_input_arguments, input_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    add_input_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Print the formats, the columns' roles, the reader's notes and the first dialogue."""
    print(readers.inspect(*args.inputs, **input_options(args)))
