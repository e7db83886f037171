"""A fit as a web page: one file that works offline."""

from dialact.report.page import notebook_html, render

__all__ = ["notebook_html", "render"]
