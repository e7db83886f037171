"""A fit's acts, handed on to a spreadsheet, a data frame library or ConvoKit."""

import os
from pathlib import Path

from dialact.export.convokit import write_convokit
from dialact.export.workbook import sheets_of
from dialact.files import PathLike
from dialact.outputs import check_output
from dialact.pipeline.view import FitView
from dialact.tables import table_format, write_table, write_workbook


def export_fit(fit: FitView, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a table in the format of the path's suffix or, in a folder, a ConvoKit corpus."""
    if Path(path).is_dir() or not Path(path).suffix or os.fspath(path).endswith(("/", os.sep)):
        write_convokit(fit, Path(path), overwrite=overwrite)
        return
    suffix = table_format(path)
    check_output(path, overwrite=overwrite)
    if suffix == ".xlsx":
        write_workbook(sheets_of(fit), path)
    else:
        write_table(fit.assignments, path)
