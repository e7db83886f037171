"""Time a default fit beside BERTopic's, each as a new process on all cores.

BERTopic needs an environment of its own, with its model already downloaded. The corpus is a TSV
file with a column text.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from release import as_command, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--bertopic", required=True, metavar="PYTHON", help="its interpreter")
    args = parser.parse_args()
    script = Path(__file__).parent / "peers" / "topics.py"
    theirs = seconds(subprocess.check_output, [args.bertopic, script, args.corpus])
    print("| Whole default fit | s | BERTopic, s | Times faster |\n" + "|---" * 4 + "|")
    for heat, ours in as_command(sys.executable, args.corpus.resolve(), "acts").items():
        print(f"| {heat.title()} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
