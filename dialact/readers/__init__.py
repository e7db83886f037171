"""Readers for dialogues in the formats that people hold them in."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dialact.readers.reading import as_corpus, read, read_table

__all__ = ["as_corpus", "read", "read_table"]


def __getattr__(name: str) -> Any:
    # The command line builds its flags from `options`, and its --help must not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dialact.readers import reading

    return getattr(reading, name)
