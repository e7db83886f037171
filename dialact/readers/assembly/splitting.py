"""Giving each sentence of a corpus a row of its own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from dialact.corpus import Corpus
from dialact.readers.columns import unused_name
from dialact.readers.notes import Notes
from dialact.readers.sentences import split_sentences
from dialact.readers.table import check_size, objects

MAY_HAVE_BLOCKS = re.compile(r"(?m)^ *(?:[-*+•]\s|\d+[.)]\s|```|~~~)|^(?:    |\t)|\||[{};] *\r?$")
BLOCKS = ("fence", "code_block", "table_open", "bullet_list_open", "ordered_list_open")
IN_BLOCK = re.compile(r"\s|[-*+•]\s|\d+[.)]\s|.*\|")
"""How a line of a list or a table begins. Markdown would also take in the prose below one."""
CODE_LINE = re.compile(r".*[{};]\s*|(?:  |\t).*")


def split_corpus(corpus: Corpus) -> Corpus:
    """Split the turns. Each sentence copies its turn's other cells, and names it by number."""
    known = {text: split_turn(text) for text in set(corpus.table["text"])}
    turns = [known[text] for text in corpus.table["text"]]
    sizes = np.fromiter(map(len, turns), int, len(turns))
    check_size("Splitting into sentences", int(sizes.sum()))
    rows = np.repeat(np.arange(len(turns)), sizes)
    table = corpus.table.take(rows).reset_index(drop=True)
    numbers = objects([str(row) for row in range(1, len(turns) + 1)])
    table["text"] = pd.Series([sentence for turn in turns for sentence in turn], dtype=object)
    table[unused_name("input_row", table.columns)] = pd.Series(numbers[rows], dtype=object)
    notes = Notes()
    notes.count("Split # turn(s) into sentences.", int((sizes > 1).sum()))
    return replace(
        corpus,
        table=table,
        order=np.argsort(np.argsort(corpus.order)[rows], kind="stable"),
        notes=corpus.notes + notes.sentences(),
        originals=None if corpus.originals is None else corpus.originals.take(rows),
        split_sentences=True,
    )


def split_turn(text: str) -> list[str]:
    """Return a turn's sentences, with each code block, table or list as one."""
    if "\n" not in text or not MAY_HAVE_BLOCKS.search(text):
        return split_sentences(text)
    lines = re.split(r"\r\n?|\n", text)
    units: list[str] = []
    done = 0
    for start, end in [*_blocks(lines), (len(lines), len(lines))]:
        units += map(str.strip, split_sentences("\n".join(lines[done:start])))
        units.append("\n".join(lines[start:end]).strip("\n").rstrip())
        done = end
    return [unit for unit in units if unit] or [text]


def _blocks(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the first line of each block, and the line after its last."""
    held: list[int] = []
    for token in _markdown().parse("\n".join(lines).replace("•", "-")):
        if token.level or token.map is None:
            continue
        start, end = token.map
        is_code = token.type == "code_block" or (
            token.type == "paragraph_open" and _is_bare_code(lines[start:end])
        )
        if held and not is_code:
            yield held[0], held[-1]
            held = []
        if is_code:  # Code with no fence has blank lines in it, as between its functions.
            held += [start, end]
        elif token.type in BLOCKS:
            while token.type != "fence" and end > start + 1 and not IN_BLOCK.match(lines[end - 1]):
                end -= 1
            yield start, end
    if held:
        yield held[0], held[-1]


def _is_bare_code(lines: list[str]) -> bool:
    """Whether most of a paragraph's lines are indented, or end as lines of code do."""
    return 2 * sum(bool(CODE_LINE.fullmatch(line)) for line in lines) >= max(len(lines), 3)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
    )
