"""Add new dialogues to a saved fit, and report the acts that are new.

The fit's rows keep their acts, and its acts keep their numbers, names and taught labels. Dialogues
that it has already are passed over. Sampling takes as long as a fit of all the dialogues would.
"""

import argparse

import dialact
from dialact.commands.flags import options
from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the result's folder")
    parser.add_argument(
        "--vectors", metavar="FILE.npy", help="the new rows', if the fit was taught with your own"
    )
    options.add_overwrite(parser)
    options.add_no_report(parser)
    options.add_workers(parser)


def run(args: argparse.Namespace) -> None:
    """Update, save, and say what is new."""
    from pathlib import Path

    from dialact.pipeline.summary import act_listing, counted
    from dialact.store.folders import check_free
    from dialact.store.lock import locked

    with locked(args.output):
        check_free(args.output, inputs=args.inputs, overwrite=args.overwrite)
        earlier = dialact.load(args.directory)
        fit = earlier.update(
            [Path(name) for name in args.inputs],
            vectors=args.vectors,
            executor=options.executor(args),
            **input_options(args),
        )
        if fit.interrupted:
            raise KeyboardInterrupt
        fit.save(args.output, overwrite=args.overwrite, report=args.report)
    print(*(plain(note) for note in fit.notes if note not in earlier.notes), sep="\n")
    if fit.new_acts:
        print(f"Found {counted(len(fit.new_acts), 'act')} that the earlier dialogues lack:\n")
        print(act_listing([fit.acts[act].to_dict() for act in fit.new_acts]), end="\n\n")
    else:
        print("Found no act that the earlier dialogues lack.")
    print(f"Saved in {plain(args.output)}.")
