"""Corpora by name: a synthetic one that is bundled, and public ones that are downloaded."""

from dataclasses import replace

from dialact.corpus import Corpus
from dialact.datasets import demo, downloads
from dialact.models.errors import InputError
from dialact.readers import as_corpus

__all__ = ["NAMES", "load"]

NAMES = ("demo", *downloads.DOWNLOADS)


def load(name: str) -> Corpus:
    """Return a corpus with reference labels in ``act``, and its credit and licence in ``notes``.

    Parameters
    ----------
    name
        ``demo`` for synthetic calls to a bicycle shop, with synthetic labels. ``dihana`` (Spanish
        railway enquiries) or ``maptask`` (English route giving) for a public corpus, which is
        downloaded on first use to the user's cache, or to the folder in ``DIALACT_DATA``.
    """
    if name not in NAMES:
        raise InputError(f"There is no data set {name!r}. Choose from {', '.join(NAMES)}.")
    if name == "demo":
        table, notice = demo.generate(), demo.NOTICE
    else:
        table, notice = downloads.fetch(name), downloads.DOWNLOADS[name].notice
    corpus = as_corpus(table)
    return replace(corpus, notes=(notice, *corpus.notes))
