"""Time the reading of one corpus in several formats, beside a bare parse by pandas."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

from dialact.readers import read

read_strings = partial(pd.read_csv, dtype=str, keep_default_na=False)


def seconds(function, path):
    """Return the least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        function(path)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="any input that dialact reads")
    table = read(parser.parse_args().corpus).table
    formats = {
        "a.tsv": (partial(table.to_csv, sep="\t", index=False), partial(read_strings, sep="\t")),
        "a.csv": (partial(table.to_csv, index=False), read_strings),
        "a.jsonl": (
            partial(table.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True, dtype=False),
        ),
    }
    print(f"| Format, {len(table):,} rows | dialact (s) | pandas, parsing only (s) | Ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, parse) in formats.items():
            write(path := Path(folder, name))
            ours, theirs = seconds(read, path), seconds(parse, path)
            print(f"| {path.suffix} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
