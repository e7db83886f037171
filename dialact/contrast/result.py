"""Compare groups, and show or save what was found."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dialact.contrast import figures, page, tables
from dialact.contrast.audit import apply_audit
from dialact.contrast.counting import Counts, Utterances, by_position
from dialact.contrast.doubt import drawn_acts
from dialact.contrast.examples import example_table
from dialact.contrast.findings import Findings
from dialact.contrast.groups import By, Speakers, groups_of
from dialact.contrast.wording import account
from dialact.files import PathLike, write_text
from dialact.models.errors import InputError
from dialact.outputs import check_output
from dialact.pipeline.lesson import Labels
from dialact.pipeline.view import FitView
from dialact.store.staging import replacing_together
from dialact.tables import write_table, write_workbook

if TYPE_CHECKING:
    from dialact.plots.canvas import Plot

MAX_ACTS = 200

FEW_DIALOGUES = 8

PAGE, TABLES = "contrast.html", ("shares", "differences", "transitions", "positions", "examples")
FILES = (PAGE, *(f"{name}.csv" for name in TABLES))


class Contrast(Findings):
    """How groups differ in their acts. Get one from `Fit.contrast`, and see `Findings`."""

    def plot_shares(self, max_acts: int = 30) -> "Plot":
        """Plot each group's share of each act, with its interval."""
        return figures.draw_shares(self, max_acts).figure()

    def plot_flow(self, group: str | None = None, versus: str | None = None) -> "Plot":
        """Plot the moves in which two groups differ: by default, the two that differ in most."""
        return figures.draw_flow(self, group, versus).figure()

    def plot_positions(self, max_acts: int = 30) -> "Plot":
        """Plot each act's share from the start of a dialogue to its end."""
        return figures.draw_positions(self, max_acts).figure()

    def to_html(self, *, text: bool = True) -> str:
        """Return the offline page. Without `text` it has no utterance or speaker's name."""
        return page.render(self if text else page.without_text(self))

    def save(self, path: PathLike, *, overwrite: bool = False, text: bool = True) -> None:
        """Write the page and the tables to a folder, or just an ``.html`` or ``.xlsx`` file."""
        found = self if text else page.without_text(self)
        sheets = {name: getattr(found, name) for name in TABLES if text or name != "examples"}
        paths = output_files(path)
        check_output(*paths, overwrite=overwrite)
        if len(paths) > 1:
            with replacing_together(path, FILES) as aside:
                check_output(*paths, overwrite=overwrite)
                write_text(page.render(found), aside / PAGE)
                for name, table in sheets.items():
                    write_table(table, aside / f"{name}.csv")
        elif paths[0].suffix.lower() == ".xlsx":
            about = pd.DataFrame({"note": [found.describes, *found.notes]})
            write_workbook({**sheets, "groups": found.groups, "about": about}, path)
        else:
            write_text(page.render(found), path)

    def __repr__(self) -> str:
        return account(self)

    def _repr_html_(self) -> str:
        return page.notebook_html(self)


def output_files(path: PathLike) -> list[Path]:
    """Return the files that `Contrast.save` writes for this path."""
    path = Path(path)
    if path.suffix.lower() in (".csv", ".tsv", ".parquet"):
        raise InputError(f"{path} could hold only one table. Give a folder, or an .xlsx file.")
    is_file = path.suffix.lower() in (".html", ".htm", ".xlsx")
    return [path] if is_file else [path / name for name in FILES]


def contrast(
    fit: FitView,
    by: By,
    *,
    among: Any = None,
    speakers: Speakers = None,
    period: str | None = None,
    audit: Labels | None = None,
) -> Contrast:
    """Compare how groups of dialogues use a fit's acts.

    Parameters
    ----------
    by
        A column of the corpus; ``{dialogue: group}``; or one value for each row. Rows with an
        empty value are left out.
    among, speakers
        Count only these rows (numbers, a mask, or a part of the assignments), and only what these
        speakers say.
    period
        Take `by` as dates, and compare each ``day``, ``week``, ``month``, ``quarter`` or ``year``.
    audit
        A person's labels for the rows of `Fit.audit`, in any form that `Fit.teach` takes. The
        shares then estimate that person's labels, and not the model's acts.
    """
    if fit.num_acts > MAX_ACTS:
        raise InputError(
            f"This fit has {fit.num_acts:,} acts, and at most {MAX_ACTS} can be compared. Cut it "
            "into fewer first."
        )
    corpus, groups = fit.corpus, groups_of(fit.corpus, by, among, speakers, period)
    acts = corpus.in_dialogue_order(fit.labels)
    utterances = Utterances(corpus.starts, groups.codes, acts, len(groups), fit.num_acts)
    checked = None if audit is None else apply_audit(fit, groups, utterances, audit)
    counts = Counts(utterances, drawn_acts(fit))
    estimates = checked.estimates if checked else counts.overall()
    labels, names = (checked.labels, checked.names) if checked else (acts, fit.names)

    # An act that none of the chosen rows has, such as another speaker's, is not listed.
    used = np.array(fit.names, object)[np.unique(acts[utterances.rows])]
    shares = tables.share_table(estimates, names, groups.names)
    differences = tables.difference_table(estimates, names, groups.names)
    positions = tables.position_table(by_position(utterances), fit.names, groups.names)
    shares, differences, positions = (
        table[table["act"].isin(listed)].reset_index(drop=True)
        for table, listed in (
            (shares, names if checked else used),
            (differences, names if checked else used),
            (positions, used),
        )
    )
    transitions = tables.transition_table(counts, fit.names, groups.names)
    cells = utterances.cells(utterances.rows)
    sizes = pd.DataFrame(
        {
            "group": groups.names,
            "dialogues": np.bincount(cells.groups),
            "utterances": cells.by_group(cells.sizes).astype(int),
            "audited": checked.sizes if checked else 0,
        }
    )
    examples = example_table(
        fit, utterances, groups.names, differences, transitions, (labels, names)
    )
    notes = (*groups.notes, *_notes_on_size(sizes), *(checked.notes if checked else ()))
    found = sizes, shares, differences, transitions, positions, examples
    return Contrast(fit, groups.by, groups.ordered, *found, notes)


def _notes_on_size(sizes: pd.DataFrame) -> list[str]:
    dialogues = sizes.set_index("group")["dialogues"]
    kinds = {
        "One dialogue cannot show how dialogues vary, so nothing can be notable for": dialogues
        == 1,
        f"With under {FEW_DIALOGUES} dialogues, only a very large difference can be notable for": (
            dialogues.between(2, FEW_DIALOGUES - 1)
        ),
    }
    return [
        f"{why} {', '.join(dialogues.index[small])}." for why, small in kinds.items() if any(small)
    ]
