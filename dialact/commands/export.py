"""Write a saved fit's acts for Excel, for data frame libraries or for ConvoKit.

dialact export out -o acts.xlsx     a workbook: utterances, acts, transitions and notes
dialact export out -o acts.parquet  the utterances, with exact text and types (or .csv, .tsv)
dialact export out -o corpus        a folder, which gets a ConvoKit corpus
"""

import argparse

import dialact
from dialact.commands.flags import options
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="its suffix chooses the format"
    )
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Export."""
    from dialact.export import export_fit

    fit = dialact.load(args.directory)
    export_fit(fit, args.output, overwrite=args.overwrite)
    print(f"Wrote {len(fit.corpus):,} utterances and their acts to {plain(args.output)}.")
