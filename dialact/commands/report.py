"""Write a saved fit's report again, or a copy of it that can be shared.

dialact report out -o shared.html --no-text    no utterance, word or speaker's name
"""

import argparse

import dialact
from dialact.commands.flags import options
from dialact.files import write_text
from dialact.models.errors import InputError
from dialact.outputs import check_output
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html", help="where to write")
    options.add_no_text(parser, "leave out every utterance, word and speaker's name")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Write the page."""
    from dialact.report import render

    if not args.output.lower().endswith((".html", ".htm")):
        raise InputError(f"The report is a web page, so {args.output} must end in .html.")
    check_output(args.output, overwrite=args.overwrite)
    write_text(render(dialact.load(args.directory), text=args.text), args.output)
    print(f"Saved. Open {plain(args.output)}")
