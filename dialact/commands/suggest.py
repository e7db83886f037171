"""Write the rows most worth labelling to a spreadsheet.

dialact suggest out -o ask.xlsx   then fill in its column 'label', leaving out any row you like
dialact teach out ask.xlsx        and repeat: each round asks about what is still in doubt
"""

import argparse
import shlex

import dialact
from dialact.outputs import check_output
from dialact.tables import table_format
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=".xlsx, .csv, .tsv or .parquet"
    )
    parser.add_argument(
        "-n", "--count", type=int, default=20, metavar="N", help="rows to ask about (default: 20)"
    )
    parser.add_argument(
        "--acts", nargs="+", metavar="ACT", help="ask only about rows that now have these acts"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing file")


def run(args: argparse.Namespace) -> None:
    """Choose the rows, and write them with an empty column for the labels."""
    from dialact.models.errors import InputError
    from dialact.teaching.sheets import write_questions

    table_format(args.output)
    check_output(args.output, overwrite=args.overwrite)
    fit = dialact.load(args.directory)
    among = fit.rows_of(*args.acts) if args.acts else None
    questions = fit.suggest(args.count, among=among, seed=args.seed)
    if not len(questions):
        raise InputError("There is nothing to ask: every such row has been taught.")
    write_questions(questions, args.output)
    print(f"Wrote {len(questions):,} rows to {plain(args.output)}. Fill in 'label', and then run:")
    print(plain(shlex.join(["dialact", "teach", args.directory, args.output])))
