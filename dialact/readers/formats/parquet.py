"""Parquet files, which are read as the DataFrame that they hold."""

import io
from dataclasses import replace

from dialact.extras import require
from dialact.readers.columns import HeaderNames
from dialact.readers.files import File, check_bytes, unreadable
from dialact.readers.formats.frames import read_frame
from dialact.readers.notes import Notes
from dialact.readers.options import ReadOptions
from dialact.readers.table import Table, check_size


def read_parquet(file: File, options: ReadOptions, expected: HeaderNames, notes: Notes) -> Table:
    """Read a Parquet file, after its footer shows that it is within the limits."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    batches, size = [], 0
    try:
        with parquet.ParquetFile(io.BytesIO(file.read_bytes())) as opened:
            footer = opened.metadata
            check_size(str(file), footer.num_rows, footer.num_columns)
            groups = map(footer.row_group, range(footer.num_row_groups))
            check_bytes(file, sum(group.total_byte_size for group in groups))
            # The footer counts a value that repeats only once.
            for batch in opened.iter_batches(1024):
                batches.append(batch)
                size += batch.nbytes
                check_bytes(file, size)
            contents = arrow.Table.from_batches(batches, opened.schema_arrow)
        frame = contents.to_pandas(integer_object_nulls=True)
    except (arrow.ArrowException, OSError) as error:
        raise unreadable(file, "a Parquet file", error) from error
    table = read_frame(str(file), frame, options, expected, notes)
    return replace(table, format=f"{table.format} in Parquet")
