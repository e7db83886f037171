"""Find the acts in a corpus, and write them to a folder with a report.

The folder gets assignments.csv, summary.json, posterior.nc, report.html, and fit.npz for the
other commands. Ctrl-C keeps what was drawn. After a crash, the same command carries on.
"""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import dialact
from dialact.commands.flags import options
from dialact.commands.flags.features import add_feature_arguments, feature_options
from dialact.commands.flags.hyperparameters import (
    add_hyperparameter_arguments,
    hyperparameter_options,
)
from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.outputs import CHECKPOINT
from dialact.terminal import plain

if TYPE_CHECKING:
    from dialact.result import Fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    from dialact.models.catalogue import CATALOGUE
    from dialact.pipeline.settings import CHOSEN_METHODS

    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the result's folder")
    options.add_overwrite(parser)
    group = parser.add_argument_group("model")
    group.add_argument("--model", choices=CATALOGUE, default="acts", help="default: acts")
    group.add_argument("--method", choices=CHOSEN_METHODS, default="gibbs", help="default: gibbs")
    group.add_argument("--chains", type=int, metavar="N", help="default: 4")
    group.add_argument(
        "--sweeps",
        type=int,
        metavar="N",
        help="of each chain, the first half being warm-up (default: by the model and corpus)",
    )
    group.add_argument(
        "--until-converged",
        type=float,
        metavar="MINUTES",
        help="go on until the chains agree on the number of clusters, or this time is up",
    )
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    group.add_argument(
        "--truncation",
        type=int,
        metavar="N",
        help="the most states for blocked, vi and svi (default: raised until it does not bind)",
    )
    group.add_argument(
        "--initial-clusters",
        type=int,
        metavar="N",
        help="start every chain from this many random clusters (default: chains start far apart)",
    )
    group.add_argument(
        "--pin-column",
        metavar="NAME",
        help="teach the labels in this column, which is empty on the other rows",
    )
    group.add_argument(
        "--speakers",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="find acts only for these speakers, such as user, with the others as context",
    )
    add_input_arguments(parser)
    add_feature_arguments(parser)
    add_hyperparameter_arguments(parser, CATALOGUE)
    options.add_running(parser)


def run(args: argparse.Namespace) -> None:
    """Fit, save and summarise."""
    features = feature_options(args)
    fit = dialact.fit(
        [Path(name) for name in args.inputs],
        args.model,
        method=args.method,
        features=features.pop("name", None),
        chains=args.chains,
        sweeps=args.sweeps,
        until_converged=args.until_converged,
        seed=args.seed,
        truncation=args.truncation,
        initial_clusters=args.initial_clusters,
        pins=args.pin_column,
        speakers=args.speakers,
        output=args.output,
        overwrite=args.overwrite,
        **options.running(args),
        **features,
        **input_options(args),
        **hyperparameter_options(args),
    )
    show(fit, args.output, args.report)


def show(fit: "Fit", directory: str, report: bool) -> None:
    """Print a saved fit's summary and what to do with it. An interrupted one exits as such."""
    folder = plain(shlex.quote(directory))
    print(fit.summary(), end="\n\n")
    if kept_aside := Path(directory, CHECKPOINT).exists():
        print("Saved as a checkpoint. The earlier result stays until this run is finished.")
    else:
        start = Path(directory, "report.html" if report else "assignments.csv")
        print(f"Saved. Open {plain(str(start))}")
    if fit.interrupted:
        print(f"To finish the run: dialact resume {folder}{' --overwrite' if kept_aside else ''}")
        raise KeyboardInterrupt
    print(f"To name the acts: dialact acts {folder} --name 0=NAME 1=NAME --overwrite")
    print(f"To teach it your own labels: dialact teach {folder}")
