"""Ask for labels in a terminal, one utterance at a time."""

import shutil
import textwrap
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import pandas as pd

from dialact.terminal import plain

Answers = dict[int, str]

UNDO, SKIP, QUIT, LITERAL = "/u", "/s", "/q", "="
HELP = (
    "Type a label's key or its name, and press Enter. A new name makes a new label.\n"
    f"{UNDO} undoes an answer, {SKIP} skips a row, and {QUIT} stops."
)

_CONTEXT_WIDTH, _TEXT_WIDTH = 300, 2000


def ask(
    next_questions: Callable[[Answers], pd.DataFrame],
    labels: Iterable[str],
    on_change: Callable[[Answers], None],
    on_skip: Callable[[int], None] = lambda row: None,
) -> Answers:
    """Ask until the user stops or the questions run out, and return the labels by row.

    Parameters
    ----------
    next_questions
        Given the answers so far, returns a `question_table`. Rows that were answered or skipped
        are passed over, and asking ends when there are no others. ``guess`` may be left out.
    labels
        The labels to offer at first.
    on_change, on_skip
        Called with the answers after each answer or undo, and with each row that is skipped.
    """
    offered, answers, skipped = list(labels), Answers(), set[int]()
    waiting: list[dict[str, Any]] = []
    answered: list[dict[str, Any]] = []
    print(HELP)
    try:
        while True:
            if not waiting:
                questions = next_questions(dict(answers)).to_dict("records")
                waiting = [q for q in questions if q["row"] not in {*answers, *skipped}]
            if not waiting:
                break
            question, keys = waiting[0], _keys([*offered, *answers.values()])
            command, label = _reply(question, keys, len(answers))
            if command == QUIT:
                break
            if command == SKIP:
                skipped.add(waiting.pop(0)["row"])
                on_skip(question["row"])
            elif command == UNDO and not answered:
                print("There is nothing to undo.")
            elif command == UNDO:
                waiting.insert(0, answered.pop())
                print(f"Took back {plain(answers.pop(waiting[0]['row']))}.")
                on_change(answers)
            else:
                answers[question["row"]] = label
                answered.append(waiting.pop(0))
                on_change(answers)
                print(f"→ {plain(label)}{'' if label in keys.values() else ' (a new label)'}")
    except (EOFError, KeyboardInterrupt):
        print()
    return answers


def _keys(labels: Iterable[str]) -> dict[str, str]:
    """Give the labels numbers, in order. One that is a number already is its own key."""
    names = dict.fromkeys(labels)
    free = (key for key in map(str, count(1)) if key not in names)
    return {name if name.isdecimal() else next(free): name for name in names}


def _reply(question: dict[str, Any], keys: dict[str, str], done: int) -> tuple[str | None, str]:
    """Show a question, and return a command or else a label."""
    guess = question.get("guess") if question.get("guess") in keys.values() else None
    _show(question, keys, done)
    while True:
        typed = input(f"[Enter for {plain(guess)}] > " if guess else "> ").strip()
        if typed.lower() in (UNDO, SKIP, QUIT):
            return typed.lower(), ""
        if label := _label(typed, keys) if typed else guess:
            return None, label
        if typed.isdecimal():
            print(f"No label has the key {typed}. For a label of that name, type {LITERAL}{typed}")
        else:
            print(HELP)


def _label(typed: str, keys: dict[str, str]) -> str | None:
    if typed in keys or typed in keys.values():
        return keys.get(typed, typed)
    if typed.startswith(LITERAL):
        return typed.removeprefix(LITERAL).strip()
    is_stray_key = typed.isdecimal() and not all(name.isdecimal() for name in keys.values())
    if is_stray_key or typed.startswith("/") or typed == "?" or not typed.isprintable():
        return None
    return next((name for name in keys.values() if name.casefold() == typed.casefold()), typed)


def _show(question: dict[str, Any], keys: dict[str, str], done: int) -> None:
    width = max(min(shutil.get_terminal_size().columns - 1, 100), 20)

    def paragraph(text: str, mark: str) -> None:
        print(textwrap.fill(text, width, initial_indent=mark, subsequent_indent=" " * len(mark)))

    print(f"\nRow {question['row']}, after {done:,} answered")
    for line in question["context"].splitlines():
        paragraph(plain(line, _CONTEXT_WIDTH), "    ")
    speaker = f"{question['speaker']}: " if question["speaker"] else ""
    paragraph(plain(speaker + question["text"], _TEXT_WIDTH) or "(no text)", " >> ")
    if keys:
        # A no-break space keeps each key on one line with its label.
        pairs = (f"{key} {plain(name, 30)}".replace(" ", "\xa0") for key, name in keys.items())
        paragraph("   ".join(pairs), "")
