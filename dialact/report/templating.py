"""Fill the templates of the pages. Whatever is put in is escaped, unless it is marked as HTML."""

from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from dialact import __version__
from dialact.evaluation.convergence.wording import quantity_name
from dialact.pipeline.summary import counted
from dialact.plots.style import act_colour, percent, printable


def fill(template: str, **values: Any) -> str:
    """Return a template's text, to be written as UTF-8."""
    return _environment().get_template(template).render(**values)


def asset(name: str) -> Markup:
    """Return one of the package's own templates, scripts or style sheets."""
    return Markup((resources.files("dialact.report") / "templates" / name).read_text("utf-8"))


def _figure(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:,.{digits}f}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: str(asset(name))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {"asset": asset, "version": __version__}
    environment.filters |= {
        "colour": act_colour,
        "counted": counted,
        "figure": _figure,
        "percent": percent,
        "plain": printable,
        "quantity_name": quantity_name,
    }
    return environment
