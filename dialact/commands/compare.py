"""Compare collapsed Gibbs with blocked Gibbs and variational truncation.

Every method fits the same folds of dialogues and predicts the rest. The folder gets
comparison.csv, comparison.png and comparison.json.
"""

import argparse
from pathlib import Path

from dialact.commands.flags import options
from dialact.commands.flags.features import add_feature_arguments, feature_options
from dialact.commands.flags.hyperparameters import (
    add_hyperparameter_arguments,
    hyperparameter_options,
)
from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.outputs import check_output
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    from dialact.models.catalogue import MODELS

    parser.add_argument(
        "-o", "--output", metavar="DIR", help="also write the table and figure here"
    )
    options.add_overwrite(parser)
    add = parser.add_argument_group("comparison").add_argument
    models = [name for name, model in MODELS.items() if model.has_sticks]
    add("--model", choices=models, default="hdp-hmm", help="default: hdp-hmm")
    add("--truncations", type=int, nargs="+", metavar="N", help="default: 8 16 32 64 128")
    add("--held-out", type=float, metavar="SHARE", help="of the dialogues in a fold (default: 0.2)")
    add("--chains", type=int, metavar="N", help="and restarts of vi, in each fold (default: 2)")
    add("--sweeps", type=int, metavar="N", help="default: each sampler's own")
    add("--seed", type=int, metavar="N", help="default: 0")
    add_input_arguments(parser)
    add_feature_arguments(parser)
    add_hyperparameter_arguments(parser, models)
    options.add_workers(parser)


def run(args: argparse.Namespace) -> None:
    """Compare, print and save."""
    from dialact.comparing import FILES, compare

    if args.output:
        paths = (Path(args.output) / name for name in FILES)
        check_output(*paths, inputs=args.inputs, overwrite=args.overwrite)
    features = feature_options(args)
    given = {name: getattr(args, name) for name in ("truncations", "held_out", "seed")}
    comparison = compare(
        [Path(name) for name in args.inputs],
        args.model,
        features=features.pop("name", None),
        chains=args.chains,
        sweeps=args.sweeps,
        executor=options.executor(args),
        **{name: value for name, value in given.items() if value is not None},
        **features,
        **input_options(args),
        **hyperparameter_options(args),
    )
    if args.output:
        comparison.save(args.output, overwrite=args.overwrite)
    print(comparison)
    if args.output:
        print(f"\nSaved. Open {plain(str(Path(args.output) / 'comparison.png'))}")
