"""Time the reading of one corpus in several formats, beside a bare parse by pandas."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

from dialact.readers import read

# The same job: by default pandas would turn the id 007 into 7, and the reply "NA" into a gap.
read_strings = partial(pd.read_csv, dtype=str, keep_default_na=False)


def seconds(functions, path, repeats):
    """Return the least CPU time of each function, run by turns so that they meet the same load."""
    times = [[] for _ in functions]
    for _ in range(repeats):
        for function, own in zip(functions, times, strict=True):
            start = time.process_time()
            function(path)
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="any input that dialact reads")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    table = read(args.corpus).table
    formats = {
        "a.csv": (partial(table.to_csv, index=False), read_strings),
        "a.tsv": (partial(table.to_csv, sep="\t", index=False), partial(read_strings, sep="\t")),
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
            ours, theirs = seconds([read, parse], path, args.repeats)
            print(f"| {path.suffix} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
