"""The JSON exports of chat services, each of which is recognised by the keys of its records."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from dialact.models.errors import InputError
from dialact.readers.formats import chatgpt, claude, discord, messenger, slack, telegram
from dialact.readers.notes import Notes
from dialact.readers.structure import outline
from dialact.readers.table import Row, Table


class Export(Protocol):
    """A module that reads one service's export."""

    NAME: str
    IN_ORDER: bool
    """Whether `rows` yields them as they were spoken. If not, their ``timestamp`` sorts them."""

    def recognises(self, record: Mapping[str, Any]) -> bool:
        """Tell whether a record has this export's signature."""

    def rows(self, record: Mapping[str, Any], notes: Notes) -> Iterator[Row]:
        """Yield a row for each of a record's messages."""


EXPORTS: tuple[Export, ...] = (chatgpt, claude, discord, messenger, slack, telegram)


def recognise_export(record: Any) -> Export | None:
    """Return the export whose signature a record has, if there is one."""
    if not isinstance(record, Mapping):
        return None
    return next((export for export in EXPORTS if export.recognises(record)), None)


def read_export(
    source: str, export: Export, records: Iterable[tuple[int, Any]], unit: str, notes: Notes
) -> Table:
    """Read the numbered records of an export."""

    def rows() -> Iterator[tuple[int, Row]]:
        for place, record in records:
            try:
                yield from ((place, row) for row in export.rows(record, notes))
            except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(
                    f"{source} begins like {export.NAME}, but {unit} {place:,} departs from it "
                    f"({error!r:.80}). Its structure is {outline(record)}. Pick out its messages "
                    "with a JMESPath --query."
                ) from error

    return Table.from_records(source, rows(), export.NAME, unit, export.IN_ORDER)
