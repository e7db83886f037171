"""Rerun the experiments of Higashinaka et al. (2011) and Crook et al. (2009)."""

import argparse
from pathlib import Path
from typing import Any

from dialact.commands.flags import options
from dialact.commands.flags.inputs import add_input_arguments, input_options
from dialact.models.errors import InputError

SETTINGS = (
    *("dialogues", "trials", "sweeps", "features", "min_count", "tagger"),
    *("moves", "runs", "entities", "detail_column", "sensitivity", "seed"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments. A setting is None unless given, so that the paper's own applies."""
    parser.epilog = (
        "Each INPUT is a corpus of its own: a file, a folder, or one of the names dihana, maptask "
        "and demo. With none, Dihana is downloaded and its entity lists are used. After an "
        "interruption, the same command carries on."
    )
    parser.add_argument("paper", choices=["higashinaka", "crook", "both"])
    add_input_arguments(parser, required=False)
    parser.add_argument(
        "-o", "--output", required=True, metavar="DIR", help="gets a folder for each paper"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="(default: 0)")
    options.add_overwrite(parser)
    options.add_workers(parser)

    add = parser.add_argument_group("Higashinaka et al.").add_argument
    add("--dialogues", type=int, metavar="N", help="sample N dialogues (default: 50)")
    add("--trials", type=int, metavar="N", help="run each method N times (default: 100)")
    add("--sweeps", type=int, metavar="N", help="sweeps after the first seating (default: 100)")
    add(
        "--features",
        nargs="+",
        choices=["bow", "cw-pos", "pos"],
        help="(default: all three where there is a tagger, otherwise bow)",
    )
    add("--min-count", type=int, metavar="N", help="the cut-off for rare words (default: 10)")
    add(
        "--tagger",
        action="append",
        metavar="[CORPUS=]NAME",
        help="japanese, spacy:PIPELINE or tagged; repeat with CORPUS= for several languages",
    )

    add = parser.add_argument_group("Crook et al.").add_argument
    add("--moves", type=int, nargs="+", metavar="N", help="(default: 0 1000000 1500000)")
    add("--runs", type=int, metavar="N", help="repeat each length N times (default: 5)")
    add("--entities", metavar="FILE", help="a TOML file of named entities, or 'dihana'")
    add("--detail-column", metavar="NAME", help="finer labels, the level 2 of Table 3")
    add(
        "--sensitivity",
        action="store_const",
        const=True,
        help="also change each setting that the paper leaves open",
    )


def run(args: argparse.Namespace) -> None:
    """Reproduce, and print the main tables."""
    from dialact.reproduction import reproduce

    settings: dict[str, Any] = {
        name: value for name in SETTINGS if (value := getattr(args, name)) is not None
    }
    if args.tagger:
        settings["tagger"] = _taggers(args.tagger)
    if not args.inputs and args.paper != "higashinaka":
        settings.setdefault("entities", "dihana")
    results = reproduce(
        args.paper,
        args.inputs or ["dihana"],
        args.output,
        read_options=input_options(args),
        overwrite=args.overwrite,
        executor=options.executor(args),
        **settings,
    )
    for paper, result in results.items():
        print(f"{result}\n\nAll tables and plots: {Path(args.output, paper, 'report.md')}\n")


def _taggers(given: list[str]) -> str | dict[str, str]:
    if all("=" in tagger for tagger in given):
        return dict(tagger.split("=", 1) for tagger in given)
    if len(given) > 1:
        raise InputError("Give one --tagger for all corpora, or name each as CORPUS=TAGGER.")
    return given[0]
