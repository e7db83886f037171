"""Ask for labels through a spreadsheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from dialact.corpus import Corpus
from dialact.files import PathLike
from dialact.models.errors import InputError
from dialact.pipeline.lesson import labels_by_row
from dialact.readers import read_table
from dialact.tables import CELL_LENGTH, spreadsheet_safe, write_table
from dialact.terminal import plain

_CONTEXT_LENGTH, _COMPARED_LENGTH = 600, 1000


def write_questions(questions: pd.DataFrame, path: PathLike) -> None:
    """Write a `question_table`, with an empty column for the labels."""
    sheet = questions.assign(
        context=[text[-_CONTEXT_LENGTH:] for text in questions["context"]],
        text=[text[: CELL_LENGTH // 2] for text in questions["text"]],
        label=questions.get("label", ""),
    )
    write_table(sheet, path, sheet="questions")


def read_answers(path: PathLike, corpus: Corpus, **options: Any) -> dict[int, str]:
    """Return the labels of a sheet by row. One whose texts are not this corpus's is refused."""
    table = read_table(path, expect=("row", "label"), **options)
    table = table.rename(columns=lambda name: name.strip().lower())
    for name in ("row", "label"):
        if list(table.columns).count(name) != 1:
            raise InputError(
                f"{path} needs one column called {name!r}, as a sheet of questions has."
            )
    table = table[table["label"].str.strip() != ""]
    if not len(table):
        raise InputError(f"{path} has no labels. Type them in its column 'label', and save it.")
    numbers = table["row"].str.strip().str.removesuffix(".0")
    numbers = numbers.str.replace(r"(?<=\d)[,.'\s](?=\d{3}(?!\d))", "", regex=True)  # 2,515
    if len(bad := table["row"][~numbers.str.isdecimal()]):
        raise InputError(f"{path} has a label beside {bad.iloc[0]!r}, which is not a row number.")
    rows = [int(number) for number in numbers]
    labels = [_unprotected(label) for label in table["label"]]
    answers = labels_by_row(corpus, pd.DataFrame({"row": rows, "label": labels}))
    for row, text in zip(rows, table.get("text", [""] * len(rows)), strict=True):
        own = corpus.table["text"].iloc[row]
        # A cell that a spreadsheet took for a formula holds a number, or an error such as #NAME?.
        if _letters(text) not in ("", _letters(own)) and not text.startswith("#"):
            raise InputError(
                f"In {path}, row {row} says {plain(text, 40)!r}, but in this fit it says "
                f"{plain(own, 40)!r}. It is for another fit, or its columns were sorted apart."
            )
    return answers


def respellings(answers: Mapping[int, str], known: Iterable[str]) -> dict[str, str]:
    """Map each new label that differs from another only in case or a full stop to that other."""
    known = list(known)
    by_use = [label for label, _ in Counter(answers.values()).most_common()]
    first = {_folded(label): label for label in reversed([*known, *by_use])}
    spelled = {label: first[_folded(label)] for label in by_use if label not in known}
    return {label: usual for label, usual in spelled.items() if label != usual}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _unprotected(cell: str) -> str:
    """Undo `spreadsheet_safe`, for a label that was copied from the column of guesses."""
    return cell[1:] if spreadsheet_safe(cell[1:]) == cell else cell


def _letters(text: str) -> str:
    """Return what is left of a text whatever a spreadsheet does to its numbers and marks."""
    text = re.sub("_x00[01][0-9A-F]_", "", text)  # how a workbook spells a control character
    return "".join(filter(str.isalpha, _folded(text)))[:_COMPARED_LENGTH]
