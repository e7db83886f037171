"""Time a sweep of each collapsed kernel on one core, and a whole default fit, beside tweetopic.

A kernel is held at its number of clusters by pinning one utterance to each, under a tiny
concentration. "Reseating" is what the sweep proper adds to a step. "Step" is what the chain driver
spends on one, with the traces and the exact models' split-merge and hyperparameter moves. On the
command line nothing is pinned, and a sweep costs what it adds to a whole `dialact fit`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tweetopic_peer import add_peer_argument, fit_seconds, sweep_seconds

import dialact
from dialact.features import Features, learn_encoder
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.collapsed.layout import CHUNK
from dialact.inference.driver import run_chains
from dialact.models.catalogue import MODELS

KERNELS = ("crp", "ihmm", "dpmm", "hdp-hmm")
CONCENTRATION = 1e-6
SHORT, LONG = 60, 260
OPERATIONS_A_CHUNK, OPERATIONS_AN_UTTERANCE = 10 * CHUNK + 8, 16
"""For each slot of the mixture, counted from the source."""


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def pins_for(size, clusters):
    pins = np.full(size, -1, np.int32)
    pins[np.linspace(0, size - 1, clusters, dtype=int)] = np.arange(clusters)
    return pins


def each_sweep(run):
    """Return what one more sweep costs."""
    run(SHORT)
    short, long = (min(seconds(partial(run, n)) for _ in range(2)) for n in (SHORT, LONG))
    return (long - short) / (LONG - SHORT)


def reseating(data, name, clusters):
    """Return the seconds of a sweep and of a whole step, and the clusters and slots in use."""
    model = MODELS[name].fixed(concentration=CONCENTRATION)
    held = replace(data, pins=pins_for(data.num_utterances, clusters))
    kernel = CollapsedGibbs(model, held, initial_clusters=clusters)
    rng = np.random.default_rng(0)
    state = kernel.run(rng, kernel.init(rng, 0), SHORT)
    snapshot = kernel.snapshot(state)
    parts = [replace(kernel, split_merge=False, reseats=reseats) for reseats in (True, False)]
    times = [
        [seconds(partial(part.run, rng, part.restore(snapshot), 16)) / 16 for part in parts]
        for _ in range(9)
    ]
    step = each_sweep(lambda n: run_chains(kernel, num_chains=1, num_sweeps=n, executor=1))
    times = np.median([whole - rest for whole, rest in times]), step
    return times, int(state.partition.num_clusters), state.partition.capacity


def on_the_command_line(path, clusters, folder):
    """Return the seconds of a sweep of `crp`, and the clusters that it ends with."""
    command = [sys.executable, "-m", "dialact", "fit", path, "-o", folder / "crp", "--overwrite"]
    command += ["--model=crp", "--chains=1", "--no-report", f"--initial-clusters={clusters}"]
    command += [f"--concentration={CONCENTRATION}"]
    times = [
        seconds(partial(subprocess.check_output, [*command, f"--sweeps={sweeps}"]))
        for sweeps in (100, 100, 2100)
    ]
    return (times[2] - times[1]) / 2000, dialact.load(folder / "crp").diagnosis.median


def peak_operations():
    """Return the operations a second of a large single-precision matrix product."""
    square = np.ones((1500, 1500), np.float32)
    return 2 * len(square) ** 3 / min(seconds(lambda: square @ square) for _ in range(5))


def whole_fit(path, data, python, folder):
    command = [sys.executable, "-m", "dialact", "fit", path, "-o", folder / "whole", "--overwrite"]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "cache")}
    theirs = fit_seconds(python, data.counts(), [(64, 100)])[0]
    print("| Whole default fit, all cores | s | tweetopic, 100 sweeps at 64, s | Ratio |")
    print("|---" * 4 + "|")
    for heat in ("Cold", "Compiled before"):
        ours = seconds(
            lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
        )
        print(f"| {heat} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--whole", action="store_true", help="time the whole fit instead")
    add_peer_argument(parser)
    args = parser.parse_args()
    corpus = dialact.read(args.corpus)
    data = learn_encoder(corpus, Features("bow"))[1]
    with tempfile.TemporaryDirectory() as temporary:
        if args.whole:
            return whole_fit(args.corpus, data, args.tweetopic, Path(temporary))
        work = OPERATIONS_A_CHUNK * np.ceil(data.lengths / CHUNK).sum()
        floor = (work + OPERATIONS_AN_UTTERANCE * data.num_utterances) / peak_operations()
        print("| Kernel | Clusters | tweetopic, ms | Reseating, ms | Times faster ", end="")
        print("| Step, ms | Times faster | Arithmetic floor, ms |\n" + "|---" * 8 + "|")
        for clusters in (64, 16):
            theirs = sweep_seconds(args.tweetopic, data.counts(), clusters)
            for name in KERNELS:
                times, found, slots = reseating(data, name, clusters)
                cells = " | ".join(f"{1000 * ours:.1f} | {theirs / ours:.1f}" for ours in times)
                print(f"| `{name}` | {found} | {1000 * theirs:.0f} | {cells} ", end="")
                print(f"| {1000 * floor * slots:.1f} |", flush=True)
            ours, found = on_the_command_line(args.corpus, clusters, Path(temporary))
            cells = f"{found} | {1000 * theirs:.0f} | | | {1000 * ours:.1f} | {theirs / ours:.1f}"
            print(f"| `crp`, as a command | {cells} | |", flush=True)
    return None


if __name__ == "__main__":
    main()
