"""Fill the report's templates."""

import base64
import hashlib
from functools import cache
from importlib import resources
from importlib.metadata import version
from typing import Any

import jinja2
import regex
from markupsafe import Markup

from dialact import plots
from dialact.evaluation.convergence.wording import quantity_name
from dialact.evaluation.metrics import SCORE_NAMES
from dialact.pipeline.summary import counted
from dialact.pipeline.view import FitView
from dialact.plots.acts import largest_part
from dialact.plots.canvas import ACT_COLOURS, Plot, act_colour, percent
from dialact.plots.tree import MAX_LEAVES
from dialact.report.transcripts import pack
from dialact.terminal import plain

MAX_ACTS, MAX_LABELS = 60, 40
"""How many of each the page describes. The transcripts have every act."""

MAX_TREE_STATES = 500
"""A tree over more states is slow to build, and says little once it is folded to fit a page."""

TRUST = {
    "good": "Reliable under this model",
    "caution": "Use with care",
    "poor": "Do not rely on this",
}

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def render(fit: FitView) -> str:
    """Return the report, to be written as UTF-8."""
    has_text = any(fit.corpus.table["text"])
    has_tree = 1 < fit.num_states <= MAX_TREE_STATES
    script = _asset("transcripts.js")
    examples = "".join(text for act in fit.acts[:MAX_ACTS] for text in act.typical)
    return _template("report.html").render(
        **_shared(fit),
        version=version("dialact"),
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Japanese and Chinese share characters but draw them differently.
        japanese=bool(_KANA.search(examples)),
        acts=fit.acts[:MAX_ACTS],
        colours=ACT_COLOURS,
        sizes=_svg(plots.plot_sizes(fit, 14)),
        flow=_svg(plots.plot_flow(fit)),
        tree=_svg(plots.plot_tree(fit)) if has_tree else None,
        tree_leaves=MAX_LEAVES,
        num_clusters=_svg(plots.plot_num_clusters(fit)),
        traces=_svg(plots.plot_traces(fit, ["num_clusters", "num_clusters_95", "log_joint"])),
        transcripts=pack(fit) if has_text else None,
        labels=_labels(fit) if fit.scores else None,
    )


def notebook_html(fit: FitView) -> str:
    """Return the finding, the verdict and the largest acts, for a notebook's output cell."""
    return _template("notebook.html").render(**_shared(fit), acts=fit.acts[:15])


def _shared(fit: FitView) -> dict[str, Any]:
    merged = fit.num_acts < fit.num_states
    return {
        "fit": fit,
        "diagnosis": fit.diagnosis,
        "trust": TRUST[fit.diagnosis.trust],
        "merged": merged,
        "noun": "act" if merged or fit.settings.model == "acts" else "cluster",
        "score_names": SCORE_NAMES,
    }


def _labels(fit: FitView) -> dict[str, Any]:
    whole = plots.label_table(fit)
    table = largest_part(whole, MAX_ACTS, MAX_LABELS)
    totals = whole.sum(axis=1).loc[table.index]
    return {
        "names": list(table.columns),
        "rows": zip(table.index.tolist(), table.to_numpy().tolist(), totals.tolist(), strict=True),
        "upright": sum(max(len(name), 5) for name in table.columns) <= 100,
        "partial": table.shape != whole.shape,
    }


def _svg(figure: Plot) -> Markup:
    # Matplotlib escapes the text, and its one style rule is in report.css, where it cannot spread.
    return Markup(regex.sub(r"<style[^<]*</style>", "", figure.to_svg(), count=1))


def _asset(name: str) -> str:
    return (resources.files("dialact.report") / "templates" / name).read_text("utf-8")


def _figure(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "colour": act_colour,
        "counted": counted,
        "figure": _figure,
        "percent": percent,
        "plain": plain,
        "quantity_name": quantity_name,
    }
    return environment.get_template(name)
