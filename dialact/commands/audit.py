"""Draw random rows from each group to label, so that a contrast estimates your own labels.

  dialact audit out --by quality -o audit.xlsx         then fill in its column 'label'
  dialact audit out --by quality -o audit.xlsx --ask   or answer in the terminal, into that sheet
  dialact contrast out --by quality --audit audit.xlsx

The model's guess is not shown, since it would sway you. Label from the top and stop when you like,
but do not pick and choose. --ask carries on from the labels that the sheet has.
"""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import dialact
from dialact.commands.flags.groups import add_group_arguments, group_flags, group_options, reading
from dialact.outputs import check_output
from dialact.tables import table_format
from dialact.terminal import plain

if TYPE_CHECKING:
    import pandas as pd

    from dialact.result import Fit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    add_group_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="SHEET", help=".xlsx, .csv, .tsv or .parquet"
    )
    parser.add_argument(
        "-n", "--count", type=int, default=400, metavar="N", help="rows in all (default: 400)"
    )
    parser.add_argument("--ask", action="store_true", help="ask for the labels in the terminal")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("--overwrite", action="store_true", help="replace a sheet and its labels")


def run(args: argparse.Namespace) -> None:
    """Draw the rows, and write them with the labels that are given."""
    from dialact.contrast import draw_audit
    from dialact.teaching.sheets import write_questions

    table_format(args.output)
    resuming = args.ask and Path(args.output).is_file() and not args.overwrite
    check_output(args.output, inputs=[args.table], overwrite=args.overwrite or resuming)
    fit = dialact.load(args.directory)
    questions = draw_audit(fit, args.count, **group_options(args, fit.corpus), seed=args.seed)
    questions = questions.drop(columns="guess")
    if not resuming:
        write_questions(questions, args.output)
    if args.ask:
        done = _ask(fit, questions, args.output, reading(args) if resuming else {})
        print(
            f"{done:,} of the {len(questions):,} rows in {plain(args.output)} have a label. Next:"
        )
    else:
        print(
            f"Wrote {len(questions):,} rows to {plain(args.output)}. Fill in 'label', and then run:"
        )
    command = ["dialact", "contrast", *group_flags(args), "--audit", args.output, "-o", "contrast"]
    print(plain(shlex.join(command)))


def _ask(fit: "Fit", questions: "pd.DataFrame", path: str, options: dict[str, str]) -> int:
    """Ask for the labels that the sheet lacks, saving each at once. Return how many it then has."""
    from dialact.models.errors import InputError
    from dialact.readers import read_table
    from dialact.teaching.asking import ask
    from dialact.teaching.sheets import read_answers, write_questions

    sheet = read_table(path, expect=("row", "label"), **options)
    sheet = sheet.rename(columns=lambda name: name.strip().lower())
    if "label" not in sheet or not set(sheet) <= {*questions, "label"}:
        raise InputError(f"{path} has other columns than an audit's, which asking would lose.")
    earlier = read_answers(path, fit.corpus, **options) if any(sheet["label"].str.strip()) else {}
    if strays := earlier.keys() - {*questions["row"], *fit.taught}:
        raise InputError(
            f"{path} has {len(strays):,} labelled rows that are not in this audit. Give the flags "
            "that drew it, or another sheet."
        )

    def save(answers: dict[int, str]) -> None:
        labels = earlier | answers
        write_questions(questions.assign(label=[labels.get(r, "") for r in questions["row"]]), path)

    offered = [*(act.name for act in fit.acts if act.named), *earlier.values()]
    waiting = questions[~questions["row"].isin(earlier)]
    return len(earlier) + len(ask(lambda _: waiting, offered, save))
