"""Compare how groups of dialogues use a saved fit's acts.

  dialact contrast out --by quality                       print the notable differences
  dialact contrast out --by date --period month -o time   write a page and tables to a folder
  dialact contrast out --by team --table teams.xlsx       take the groups from another table
  dialact contrast out --by quality --audit audit.xlsx    correct by the labels of 'dialact audit'

Without an audit, the result describes the model's acts, which may not be the ones you would give.
"""

import argparse
import shlex

import dialact
from dialact.commands.flags import options
from dialact.commands.flags.groups import add_group_arguments, group_flags, group_options, reading
from dialact.outputs import check_output
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    add_group_arguments(parser)
    parser.add_argument("--audit", metavar="SHEET", help="a labelled sheet of 'dialact audit'")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a folder for the page and tables, .html or .xlsx"
    )
    options.add_no_text(parser, "write no utterance, word or speaker's name")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Compare, save if asked, and print what is notable."""
    from dialact.contrast import contrast
    from dialact.contrast.result import output_files
    from dialact.teaching.sheets import read_answers

    paths = output_files(args.output) if args.output else []
    check_output(*paths, inputs=[args.audit, args.table], overwrite=args.overwrite)
    fit = dialact.load(args.directory)
    audit = read_answers(args.audit, fit.corpus, **reading(args)) if args.audit else None
    result = contrast(fit, **group_options(args, fit.corpus), audit=audit)
    if paths:
        result.save(args.output, overwrite=args.overwrite, text=args.text)
    print(result)
    if audit is None:
        command = shlex.join(["dialact", "audit", *group_flags(args), "-o", "audit.xlsx"])
        print(f"To correct it: {plain(command)}")
    print(
        f"Saved. Open {plain(str(paths[0]))}" if paths else "For a page and tables, add -o FOLDER."
    )
