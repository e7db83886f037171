"""Time tweetopic, which needs an environment of its own: ``pip install tweetopic``."""

import subprocess
import tempfile
from pathlib import Path

from scipy import sparse


def add_peer_argument(parser):
    parser.add_argument(
        "--tweetopic", required=True, metavar="PYTHON", help="an interpreter that has tweetopic"
    )


def fit_seconds(python, counts, jobs):
    """Return the seconds of each (components, sweeps) fit. The first one includes compilation."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts.npz"
        sparse.save_npz(path, counts)
        command = [python, Path(__file__).parent / "peers" / "dmm.py", path]
        command += [f"{components}:{sweeps}" for components, sweeps in jobs]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [float(line.split()[1]) for line in output.splitlines() if line.startswith("seconds")]


def sweep_seconds(python, counts, components):
    """Return the cost of one more sweep, with set-up and compilation left out."""
    _, *times = fit_seconds(python, counts, [(components, n) for n in (1, 2, 22, 2, 22)])
    return (min(times[1::2]) - min(times[::2])) / 20
