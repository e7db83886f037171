"""A reproduction's results, and their Markdown, terminal and file forms."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dialact import terminal
from dialact.files import replacing, write_text
from dialact.plots.canvas import Plot
from dialact.tables import write_table

# An underscore inside a word is not markup, and labels are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


class Bold(str):
    """A piece of a cell that Markdown sets in bold."""


Cell = str | list[str]
"""Plain text, or pieces of it to be listed with commas."""


@dataclass(frozen=True)
class Section:
    """A titled table of plain text, whose first row is its header.

    The terminal shows only the `headline` sections.
    """

    title: str
    caption: str
    rows: list[list[Cell]]
    headline: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """One paper's results. It prints as its main tables, and shows in full in a notebook.

    Attributes
    ----------
    tables, figures
        The DataFrames and plots, by the names of their files.
    notes
        Plain sentences on what was left out or assumed.
    """

    title: str
    sections: list[Section]
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Plot]
    notes: list[str]

    def __repr__(self) -> str:
        blocks = [self.title]
        for section in self.sections:
            if section.headline:
                rows = [[terminal.plain(", ".join(_pieces(c))) for c in r] for r in section.rows]
                heading = map(terminal.plain, (section.title, section.caption))
                blocks.append("\n".join([*heading, "", terminal.table(rows)]))
        return "\n\n".join([*blocks, *map(terminal.plain, self.notes)])

    def _repr_markdown_(self) -> str:
        blocks = [f"# {self.title}"]
        if self.notes:
            blocks.append("\n".join(f"- {_markdown(note)}" for note in self.notes))
        for section in self.sections:
            header, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in section.rows)
            rule = "|" + "---|" * len(section.rows[0])
            table = "\n".join([header, rule, *body])
            blocks += [f"## {_markdown(section.title)}", _markdown(section.caption), table]
        return "\n\n".join(blocks)

    def save(self, folder: Path) -> None:
        """Write ``report.md``, a CSV file for each table and a PNG file for each figure."""
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")
        for name, figure in self.figures.items():
            with replacing(folder / f"{name}.png") as temporary:
                figure.savefig(temporary, dpi=130)
        blocks = [self._repr_markdown_(), "## Plots", "Each dot is one run, and each bar a mean."]
        blocks += [f"![{name}]({name}.png)" for name in self.figures]
        write_text("\n\n".join(blocks) + "\n", folder / "report.md")


def _pieces(cell: Cell) -> list[str]:
    return [cell] if isinstance(cell, str) else cell


def _markdown(cell: Cell) -> str:
    """Escape a cell, so that users' text cannot become markup."""
    escaped = [(piece, _MARKUP.sub(r"\\\g<0>", terminal.plain(piece))) for piece in _pieces(cell)]
    return ", ".join(f"**{text}**" if isinstance(piece, Bold) else text for piece, text in escaped)
