"""Teach a saved fit your own labels, in the terminal or from a spreadsheet.

  dialact teach out                 ask about the rows most worth labelling, until you stop
  dialact teach out --acts 3        ask only about act 3, to split it
  dialact teach out ask.xlsx        learn from a sheet of 'dialact suggest', or any with the
                                    columns 'row' and 'label'

Labels add up from one time to the next, and the fit is saved in place. Every answer is kept as
soon as it is given.
"""

import argparse
from typing import TYPE_CHECKING

import dialact
from dialact.commands.flags import options
from dialact.terminal import plain

if TYPE_CHECKING:
    import pandas as pd

    from dialact.result import Fit
    from dialact.teaching.pending import Pending

ROUND = 10
"""The fit learns from the answers, and chooses its questions again, after this many."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("directory", metavar="DIR", help="the folder of a saved fit")
    parser.add_argument("sheets", nargs="*", metavar="SHEET", help="tables of labels to learn from")
    parser.add_argument(
        "--only-taught",
        action=argparse.BooleanOptionalAction,
        help="give every row a taught label, even one that resembles no example",
    )
    parser.add_argument(
        "--vectors",
        metavar="MODEL",
        help="also use sentence vectors: a model's name or folder, a .npy file, or 'none'",
    )
    group = parser.add_argument_group("in the terminal")
    group.add_argument("--labels", nargs="+", default=[], metavar="NAME", help="to have keys for")
    group.add_argument("--acts", nargs="+", metavar="ACT", help="ask only about these acts' rows")
    group = parser.add_argument_group("from a sheet")
    group.add_argument("--encoding", metavar="NAME", help="of a text file (default: utf-8)")
    group.add_argument("--sheet", metavar="NAME", help="the one sheet of a workbook to read")
    options.add_no_report(parser)


def run(args: argparse.Namespace) -> None:
    """Gather labels, teach them, and save the fit in its folder."""
    from dialact.pipeline.summary import LARGEST_SHOWN, act_listing
    from dialact.store.folders import check_free
    from dialact.store.lock import locked
    from dialact.teaching.pending import Pending

    with locked(args.directory):
        fit = dialact.load(args.directory)
        check_free(args.directory, inputs=args.sheets, overwrite=True)
        pending = Pending(args.directory, fit.corpus)
        answers, notes = pending.read(), list[str]()
        for sheet in args.sheets:
            answers |= _sheet_answers(fit, sheet, answers, args, notes)
        vectors = False if args.vectors == "none" else args.vectors
        is_changed = bool(answers) or vectors is not None or args.only_taught is not None
        if is_changed:
            fit = fit.teach(answers, only_taught=args.only_taught, vectors=vectors)
        if not args.sheets and (typed := _typed_answers(fit, pending, answers, args)):
            fit, is_changed = fit.teach(typed), True
        if is_changed:
            fit.save(args.directory, overwrite=True, report=args.report)
        pending.remove()
    if not is_changed:
        print("Nothing was taught, so the fit is as it was.")
        return
    print(*map(plain, notes), sep="\n")
    print(act_listing([act.to_dict() for act in fit.acts], 2 * LARGEST_SHOWN), end="\n\n")
    print(*filter(None, [fit.accuracy, f"Saved in {plain(args.directory)}."]), sep="\n")


def _known_labels(fit: "Fit") -> list[str]:
    return [*fit.grouping.given.values(), *fit.taught.values()]


def _sheet_answers(
    fit: "Fit", sheet: str, earlier: dict[int, str], args: argparse.Namespace, notes: list[str]
) -> dict[int, str]:
    from dialact.teaching.sheets import read_answers, respellings

    reading = {name: getattr(args, name) for name in ("encoding", "sheet") if getattr(args, name)}
    answers = read_answers(sheet, fit.corpus, **reading)
    usual = respellings(answers, [*_known_labels(fit), *earlier.values()])
    notes += [f"Took the label {label!r} to be {other!r}." for label, other in usual.items()]
    return {row: usual.get(label, label) for row, label in answers.items()}


def _typed_answers(
    fit: "Fit", pending: "Pending", earlier: dict[int, str], args: argparse.Namespace
) -> dict[int, str]:
    from dialact.teaching.asking import ask

    if earlier:
        print(f"Took up {len(earlier):,} answers from a sitting that did not end.")
    among = set(fit.rows_of(*args.acts).tolist() if args.acts else range(len(fit.corpus)))

    def next_questions(answers: dict[int, str]) -> "pd.DataFrame":
        taught = fit.teach(answers) if answers else fit
        if taught.accuracy:
            print(f"\n{taught.accuracy}")
        return taught.suggest(ROUND, among=among)

    labels = [label.strip() for label in args.labels if label.strip()] + _known_labels(fit)
    return ask(next_questions, labels, lambda now: pending.write(earlier | now), among.discard)
