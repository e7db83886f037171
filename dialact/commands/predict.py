"""Assign a saved fit's acts to new dialogues."""

import argparse
from pathlib import Path

import dialact
from dialact.commands.flags import options
from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.outputs import check_output
from dialact.tables import SUFFIXES, table_format, write_table
from dialact.terminal import plain

USUAL_UNSEEN = 0.05
"""The most that is unseen in new dialogues from the fit's own corpus."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help=f"ending in {', '.join(SUFFIXES)}"
    )
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="add the probability of each act, and of an act that the fit has not seen",
    )
    parser.add_argument(
        "--vectors", metavar="FILE.npy", help="the new rows', if the fit was taught with your own"
    )
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Predict, and write the rows as in a fit's assignments.csv."""
    table_format(args.output)
    check_output(args.output, inputs=args.inputs, overwrite=args.overwrite)
    prediction = dialact.load(args.directory).predict(
        [Path(name) for name in args.inputs], vectors=args.vectors, **input_options(args)
    )
    table = prediction.full_table if args.probabilities else prediction.assignments
    # Another command may have taken the name meanwhile.
    check_output(args.output, overwrite=args.overwrite)
    write_table(table, args.output)
    for note in prediction.corpus.notes:
        print(plain(note))
    unseen = int(prediction.is_unseen.sum())
    print(
        f"Wrote {len(table):,} utterances to {plain(args.output)}. Mean confidence is "
        f"{prediction.confidence.mean():.2f}; an unseen act is the likeliest for {unseen:,}."
    )
    if unseen > USUAL_UNSEEN * len(table):
        print(
            f"Those {unseen / len(table):.0%} are unlike the fit's corpus, so their acts mean "
            "little. 'dialact update' can add acts for them."
        )
