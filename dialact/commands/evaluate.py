"""Score any cluster assignments against reference labels."""

import argparse
from pathlib import Path

from dialact.commands.flags import options
from dialact.commands.flags.inputs import input_options
from dialact.files import write_json
from dialact.models.errors import InputError
from dialact.outputs import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments."""
    add = parser.add_argument
    add("assignments", metavar="ASSIGNMENTS", help="a fit's folder, or any table of clusters")
    add("--labels", metavar="FILE", help="labels for the same rows, if they are in another table")
    add("--cluster-column", default="cluster", metavar="NAME", help="(default: cluster)")
    add("--label-column", metavar="NAME", help="(default: act, label or another usual name)")
    add("--encoding", metavar="NAME", help="of text files (default: utf-8)")
    add("--separator", metavar="CHAR", help="of a CSV file's cells, or 'tab'")
    add("--sheet", metavar="NAME", help="the sheet of a workbook to read")
    add("-o", "--output", metavar="FILE.json", help="also write the scores here")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Print the scores."""
    from dialact.scoring import evaluate

    if args.output:
        if Path(args.output).suffix.lower() != ".json":
            raise InputError(f"Scores are written as JSON, so {args.output} must end in .json.")
        tables = [one for one in (args.assignments, args.labels) if one and not Path(one).is_dir()]
        check_output(args.output, inputs=tables, overwrite=args.overwrite)
    scores = evaluate(
        args.assignments, args.labels, cluster_column=args.cluster_column, **input_options(args)
    )
    if args.output:
        write_json(scores, args.output)
    print(scores)
