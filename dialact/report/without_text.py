"""A fit as a report that can be shared sees it."""

from dataclasses import replace
from typing import Any

import regex

from dialact.describe import Act
from dialact.pipeline.view import FitView
from dialact.suggested_names import suggested_name

MIN_NAME = 3
"""A shorter speaker's name, such as ``B``, is looked for in labels only in its own letter case."""


class WithoutText:
    """A fit whose acts have no words or examples, and whose speakers are letters.

    Words go too, since an act's most telling word can be a name or a whole utterance. So do the
    notes, which can quote the input and name its files.
    """

    notes = ()

    def __init__(self, fit: FitView) -> None:
        self._fit = fit
        speakers = [name for name in fit.corpus.table["speaker"].value_counts().index if name]
        self._aliases = {name: _alias(rank) for rank, name in enumerate(speakers)}
        self._folded = {name.casefold(): alias for name, alias in reversed(self._aliases.items())}
        self._speaker = regex.compile(
            r"(?<![\p{Cased}\d])(?:(?fi:\L<long>)|\L<short>)(?![\p{Cased}\d])",
            long=[name for name in speakers if len(name) >= MIN_NAME] or ["\0"],
            short=[name for name in speakers if len(name) < MIN_NAME] or ["\0"],
        )
        self.acts = tuple(map(self._bare, fit.acts))
        self.names = tuple(act.name for act in self.acts)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._fit, name)

    def masked(self, label: str) -> str:
        """Return a label or the name of an act, with any speaker's name in it replaced."""
        return str(
            self._speaker.sub(lambda name: self._folded.get(name[0].casefold(), "voice"), label)
        )

    def _bare(self, act: Act) -> Act:
        role = self._aliases.get(act.role, "")
        return replace(
            act,
            name=self.masked(act.name) if act.named else act.name,
            suggestion=suggested_name(role, act.form, []),
            role=role,
            words=(),
            typical=(),
            borderline=(),
            speakers={self._aliases[name]: share for name, share in act.speakers.items()},
        )


def _alias(rank: int) -> str:
    """Name the speakers voice A to voice Z, and then voice A2 and so on."""
    cycle, letter = divmod(rank, 26)
    return f"voice {chr(ord('A') + letter)}{cycle + 1 if cycle else ''}"
