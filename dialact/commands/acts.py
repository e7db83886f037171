"""List a saved fit's acts, or cut, merge and name them, without fitting again.

  dialact acts out                                   list the acts
  dialact acts out --cut 8                           see what eight acts would be
  dialact acts out --cut 8 -o eight                  save that in another folder
  dialact acts out --name 0=yes 2,5=ask --overwrite  name act 0; merge 2 and 5 and name them

Numbers are those of the list, after any --cut. Nothing is saved without -o or --overwrite.
"""

import argparse
from contextlib import nullcontext

import dialact
from dialact.commands.flags import options
from dialact.models.errors import InputError
from dialact.store.lock import locked
from dialact.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    parser.add_argument("--cut", type=int, metavar="N", help="cut the act tree into N acts")
    parser.add_argument(
        "--name",
        nargs="+",
        action="extend",
        default=[],
        metavar="ACTS=NAME",
        help="name an act, or merge several (2,5=ask) and name them",
    )
    parser.add_argument(
        "--merge", nargs="+", action="extend", default=[], metavar="ACTS", help="merge acts: 2,5"
    )
    parser.add_argument("-o", "--output", metavar="DIR", help="save the result in this folder")
    options.add_overwrite(parser)
    options.add_no_report(parser)


def run(args: argparse.Namespace) -> None:
    """Apply the changes, list the acts, and save them if asked."""
    from dialact.pipeline.summary import act_listing
    from dialact.store.folders import check_free

    groups = [*map(_named_group, args.name), *map(_merged_group, args.merge)]
    output = args.output or (args.directory if args.overwrite else None)
    with nullcontext() if output is None else locked(output):
        if output is not None:
            check_free(output, overwrite=args.overwrite)
        fit = saved = dialact.load(args.directory)
        if args.cut is not None:
            fit = fit.cut(args.cut)
        kept = fit.grouping.given.values()
        lost = [name for name in saved.grouping.given.values() if name not in kept]
        if groups:
            fit = fit.regroup(groups)
        # Saving comes before printing, which fails if the reader of a pipe has left.
        if output is not None:
            fit.save(output, overwrite=args.overwrite, report=args.report)
    if lost:
        print(plain(f"This cut splits or absorbs, and so unnames: {', '.join(lost)}."))
    print(act_listing([act.to_dict() for act in fit.acts]))
    if (tree := fit.solution.tree) is not None and len(tree.levels) > 1 and not fit.grouping.edited:
        *coarser, finest = tree.levels
        levels = f"{', '.join(map(str, coarser))} and {finest}"
        print(f"\nThe act tree is most stable at {levels} acts. Choose a level with --cut N.")
    if output is not None:
        print(f"\nSaved in {plain(output)}.")
    elif fit is not saved:
        print("\nNot saved. Add --overwrite to keep this, or -o DIR to save it in another folder.")


def _named_group(argument: str) -> tuple[list[str], str | None]:
    acts, equals, name = argument.partition("=")
    if not equals:
        raise InputError(f"--name takes ACT=NAME, such as 0=greeting, not {argument!r}.")
    return _acts(acts), name


def _merged_group(argument: str) -> tuple[list[str], str | None]:
    if "," not in argument:
        raise InputError(f"--merge takes acts joined by commas, such as 2,5, not {argument!r}.")
    return _acts(argument), None


def _acts(argument: str) -> list[str]:
    return [act.strip() for act in argument.split(",")]
