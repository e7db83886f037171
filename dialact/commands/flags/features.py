"""The flags that choose features, shared by the commands."""

import argparse
from typing import Any


def add_feature_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags. Each is None unless given, so that a model's own default can apply."""
    group = parser.add_argument_group("features")
    group.add_argument(
        "--features",
        choices=["cues", "bow", "cw-pos", "pos"],
        help="what the model sees of an utterance (default: cues for acts, otherwise bow)",
    )
    group.add_argument(
        "--min-count",
        type=int,
        metavar="N",
        help="leave out words seen fewer than N times (default: 10, or less for a tiny corpus)",
    )
    group.add_argument(
        "--tagger",
        metavar="NAME",
        help="take base forms and parts of speech from: japanese, spacy:PIPELINE, or tagged "
        "for text written as word/TAG",
    )
    group.add_argument(
        "--mark-speakers",
        action=argparse.BooleanOptionalAction,
        help="count a word apart for each speaker (default: only for crook)",
    )
    group.add_argument(
        "--entities",
        metavar="FILE",
        help="replace places, times and the like by their class, from a TOML file of patterns "
        "and word lists, or the bundled list 'dihana'",
    )


def feature_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that were given, as keyword arguments of `dialact.features.Features`."""
    options = {
        "name": args.features,
        "min_count": args.min_count,
        "tagger": args.tagger,
        "mark_speakers": args.mark_speakers,
        "entities": args.entities,
    }
    return {name: value for name, value in options.items() if value is not None}
