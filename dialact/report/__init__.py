"""A fit as a web page: one file that works offline."""

from dialact.report.page import notebook_html, page_for, render

__all__ = ["notebook_html", "page_for", "render"]
