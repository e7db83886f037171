"""Gather what the report shows."""

import base64
import hashlib
from collections import Counter
from pathlib import Path
from typing import Any, cast

import regex

from dialact.evaluation.metrics import SCORE_NAMES
from dialact.pipeline.view import FitView
from dialact.plots.acts import label_table, largest_part
from dialact.plots.flow import draw_flow
from dialact.plots.tree import MAX_LEAVES, draw_tree
from dialact.report import overview
from dialact.report.chains import draw_numbers, draw_traces
from dialact.report.templating import asset, fill
from dialact.report.transcripts import pack
from dialact.report.without_text import WithoutText

MAX_ACTS, MAX_LABELS = 60, 40
"""How many of each the page describes. The transcripts have every act."""

NO_TEXT_MARK = '<meta name="dialact" content="no-text">'

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def render(fit: FitView, *, text: bool = True) -> str:
    """Return the report, to be written as UTF-8.

    Without `text` it can be shared: it has no utterance, no word of one, and no name of a speaker,
    a dialogue or a file.
    """
    if not text:
        fit = cast(FitView, WithoutText(fit))
    acts, run = fit.acts[:MAX_ACTS], overview.kind_of_run(fit)
    has_transcripts = any(act.typical for act in fit.acts)
    has_tree = 1 < fit.num_states <= overview.MAX_TREE_STATES
    script = asset("transcripts.js")
    return fill(
        "report.html",
        **_shared(fit),
        with_text=text,
        no_text_mark=NO_TEXT_MARK,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        japanese=is_japanese("".join(example for act in acts for example in act.typical)),
        acts=acts,
        run=run,
        verdict=overview.verdict(fit),
        levels=overview.other_levels(fit),
        taught=Counter(fit.labels[list(fit.taught)].tolist()),
        reliance=overview.reliance(fit),
        flow=draw_flow(fit),
        tree=draw_tree(fit, with_words=text) if has_tree else None,
        tree_leaves=MAX_LEAVES,
        numbers=draw_numbers(fit) if run != "starts" else None,
        traces=draw_traces(fit) if run == "chains" else None,
        transcripts=pack(fit) if has_transcripts else None,
        labels=_labels(fit) if fit.scores else None,
    )


def page_for(fit: FitView, report: bool | str, replaced: Path) -> str:
    """Return the report for a fit's folder. One that may have been shared never gains text."""
    return render(fit, text=report != "no-text" and not _has_no_text(replaced))


def notebook_html(fit: FitView) -> str:
    """Return the finding, the verdict and the largest acts, for a notebook's output cell."""
    return fill("notebook.html", **_shared(fit), acts=fit.acts[:15])


def is_japanese(text: str) -> bool:
    """Tell whether to ask for a Japanese font. Chinese draws the same characters otherwise."""
    return bool(_KANA.search(text))


def _has_no_text(report: Path) -> bool:
    if not report.is_file():
        return False
    with report.open("rb") as file:
        return NO_TEXT_MARK.encode() in file.read(200)


def _shared(fit: FitView) -> dict[str, Any]:
    return {
        "fit": fit,
        "diagnosis": fit.diagnosis,
        "trust": overview.TRUST[fit.diagnosis.trust],
        "merged": overview.is_merged(fit),
        "noun": overview.noun_of(fit),
        "score_names": SCORE_NAMES,
    }


def _labels(fit: FitView) -> dict[str, Any]:
    whole = label_table(fit)
    table = largest_part(whole, MAX_ACTS, MAX_LABELS)
    totals = whole.sum(axis=1).loc[table.index]
    names = list(map(fit.masked, table.columns) if isinstance(fit, WithoutText) else table.columns)
    return {
        "names": names,
        "rows": zip(table.index.tolist(), table.to_numpy().tolist(), totals.tolist(), strict=True),
        "upright": sum(max(len(name), 5) for name in names) <= 100,
        "partial": table.shape != whole.shape,
    }
