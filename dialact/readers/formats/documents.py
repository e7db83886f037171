"""JSON and JSON Lines: their values, and which reader a document needs."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from dialact.models.errors import InputError
from dialact.readers.files import File
from dialact.readers.formats import whisper
from dialact.readers.formats.exports import read_export, recognise_export
from dialact.readers.formats.records import Record, read_records, unwrap
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.structure import SAMPLE, outline
from dialact.readers.table import Table, check_size, is_list

SURROGATES = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)


def read_json(file: File, text: str, options: ReadOptions, notes: Notes) -> Table:
    """Read a JSON document or JSON Lines."""
    source = str(file)
    values = json_values(source, text)
    head = list(islice(values, 2))
    by_line = {".jsonl", ".ndjson"}.intersection(map(str.lower, file.path.suffixes))
    if len(head) != 1 or (by_line and options.query is not None):
        return read_numbered(source, chain(head, values), "line", options, notes)
    return read_document(source, head[0][1], "record", options, notes)


def json_values(source: str, text: str) -> Iterator[Record]:
    """Yield the JSON values in a text, one after another, with the line on which each starts."""
    if "\\ud" in text or "\\uD" in text:
        # A log that cut an emoji in two holds half of it, which no output file could encode.
        text = SURROGATES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    decode, skip = json.JSONDecoder().raw_decode, re.compile(r"[^\s\ufeff]").search
    line, counted, end = 1, 0, 0
    while start := skip(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        try:
            value, end = decode(text, counted)
        except json.JSONDecodeError as error:
            # In JSON Lines, a line that was cut short shows only at the start of the next.
            began = f", in the value from line {line:,}" if 1 < line != error.lineno else ""
            raise InputError(
                f"{source}, line {error.lineno:,} is not valid JSON: "
                f"{error.msg.removesuffix(' at')} at column {error.colno:,}{began}."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"{source}, line {line:,} has too deep or too long a value.") from None
        yield line, value


def read_document(
    source: str, document: Any, unit: str, options: ReadOptions, notes: Notes
) -> Table:
    """Read one nested value: an export, Whisper's output, or rows or dialogues in a usual shape."""
    if options.query is not None:
        document = _run_query(source, options.query, document)
    elif isinstance(document, Mapping) and whisper.recognises(document, options):
        return whisper.read_segments(source, document, options.join_fragments, notes)
    records = [document] if recognise_export(document) else unwrap(source, document, options)
    check_size(source, len(records))
    return _read(source, enumerate(records, 1), unit, options, notes, document)


def read_numbered(
    source: str, records: Iterator[Record], unit: str, options: ReadOptions, notes: Notes
) -> Table:
    """Read the lines of JSON Lines, or the rows of a table, as if they stood in one array."""
    if options.query is not None:
        return read_document(source, [value for _, value in records], "record", options, notes)
    head = list(islice(records, SAMPLE))
    return _read(source, chain(head, records), unit, options, notes, [value for _, value in head])


def _read(
    source: str,
    records: Iterable[Record],
    unit: str,
    options: ReadOptions,
    notes: Notes,
    document: Any,
) -> Table:
    records = iter(records)
    head = list(islice(records, 1))
    if head and options.text_column is None and (export := recognise_export(head[0][1])):
        return read_export(source, export, chain(head, records), unit, notes)
    return read_records(source, chain(head, records), unit, options, notes, document)


def _run_query(source: str, query: str, document: Any) -> Any:
    import jmespath

    try:
        found = jmespath.search(query, document)
    except (jmespath.exceptions.JMESPathError, TypeError, RecursionError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"The query {query!r} fails as JMESPath: {reason}.") from None
    if not (is_list(found) or isinstance(found, Mapping)) or not len(found):
        raise InputError(
            f"The query {query!r} finds no list in {source}, whose structure is "
            f"{outline(document)}."
        )
    return found
