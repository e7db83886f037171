"""The flags that say which groups are compared."""

import argparse
from typing import TYPE_CHECKING, Any

from dialact.models.errors import InputError

if TYPE_CHECKING:
    from dialact.corpus import Corpus


def add_group_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the fit's folder, and the flags that a contrast and its audit must share."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    group = parser.add_argument_group("groups")
    group.add_argument("--by", required=True, metavar="COLUMN", help="the column of the groups")
    group.add_argument(
        "--period",
        choices=("day", "week", "month", "quarter", "year"),
        help="take that column as dates, and compare these",
    )
    group.add_argument(
        "--table",
        metavar="FILE",
        help="find that column in this table, which has a row for each 'dialogue'",
    )
    group.add_argument("--speakers", nargs="+", metavar="NAME", help="count only what these say")
    parser.add_argument("--encoding", help="of a CSV table or sheet (default: UTF-8)")


def group_options(args: argparse.Namespace, corpus: "Corpus") -> dict[str, Any]:
    """Return those flags as keywords of `Fit.contrast` and `Fit.audit`."""
    by = _from_table(args.table, args.by, corpus, reading(args)) if args.table else args.by
    return {"by": by, "period": args.period, "speakers": args.speakers}


def reading(args: argparse.Namespace) -> dict[str, str]:
    """Return the options for reading a table of groups or a sheet of labels."""
    return {"encoding": args.encoding} if args.encoding else {}


def group_flags(args: argparse.Namespace) -> list[str]:
    """Return those flags as they would be typed again."""
    flags = [args.directory, "--by", args.by]
    for name in ("period", "table", "speakers"):
        if value := getattr(args, name):
            flags += [f"--{name}", *(value if isinstance(value, list) else [value])]
    return flags


def _from_table(path: str, by: str, corpus: "Corpus", options: dict[str, str]) -> Any:
    from dialact.contrast.groups import by_dialogue, find_name
    from dialact.readers import read_table
    from dialact.readers.columns import find_column

    table = read_table(path, expect=(by,), **options)
    column = find_name(table.columns, by)
    key = find_column([name for name in table if name != column], "dialogue")
    if key is None:
        raise InputError(f"{path} needs a column 'dialogue', with the name of each dialogue.")
    pairs = table[[key, column]].apply(lambda cells: cells.str.strip()).drop_duplicates()
    pairs = pairs[(pairs != "").all(axis=1)]
    if len(twice := pairs[key][pairs[key].duplicated()]):
        raise InputError(f"In {path}, the dialogue {twice.iloc[0]!r} has two values of {column!r}.")
    return by_dialogue(corpus, dict(pairs.to_numpy())).rename(column)
