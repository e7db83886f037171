"""Time the HDP-HMM's sweeps and its variational iteration on one core, beside dynamax and hmmlearn.

The peers need an environment of their own, with the packages dynamax and hmmlearn. Every timed
step starts from the same partition, which coordinate ascent has fitted with all its states in use.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from dialact.features import Features, learn_encoder
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.truncated import mean_field
from dialact.inference.truncated.ascent import Ascent
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.truncated.start import Start, starting_factors
from dialact.models.catalogue import MODELS
from dialact.readers import read

ROWS = (
    ("vi", "dynamax_em"),
    ("vi", "hmmlearn_em"),
    ("collapsed", "dynamax_own"),
    ("collapsed", "dynamax_sparse"),
    ("blocked", "dynamax_own"),
    ("blocked", "dynamax_sparse"),
)
NAMES = {
    "vi": "VI iteration",
    "collapsed": "Collapsed sweep with all its moves",
    "blocked": "Blocked sweep",
    "dynamax_em": "dynamax EM iteration, given sparse emissions",
    "hmmlearn_em": "hmmlearn EM iteration, given sparse emissions",
    "dynamax_own": "dynamax likelihoods and state sampling",
    "dynamax_sparse": "dynamax state sampling, given sparse emissions",
}


def seconds(step, prepare, repeats):
    times = []
    for _ in range(repeats + 1):
        state = prepare()
        start = time.process_time()
        step(state)
        times.append(time.process_time() - start)
    return float(np.median(times[1:]))


def time_ours(data, num_states, repeats):
    rng, model = np.random.default_rng(0), MODELS["hdp-hmm"]
    blocked, collapsed = BlockedGibbs(model, data, num_states), CollapsedGibbs(model, data)
    target = blocked.target
    start = Start(data, rng.integers(num_states, size=data.num_utterances), {})
    ascent = Ascent(target, starting_factors(target, start), 20)
    ascent.settle(0, 20)
    q = ascent.q
    labels = target.sharded.sample(rng, mean_field.expected_log_parameters(target, q))
    shared = {"labels": labels, **q.hyper.traces()}
    weights = np.append(np.exp(q.log_weights), 0.01)
    ours = {
        "vi": seconds(lambda q: mean_field.iterate(target, q), lambda: q, repeats),
        "blocked": seconds(
            lambda state: blocked.step(rng, state, 1),
            lambda: blocked.restore(shared | {"log_weights": q.log_weights}),
            repeats,
        ),
        "collapsed": seconds(
            lambda state: collapsed.step(rng, state, 1),
            # One step first, in which the tables grow to the size that they then keep.
            lambda: collapsed.step(
                rng, collapsed.restore(shared | {"weights": weights / weights.sum()}), 0
            )[0],
            repeats,
        ),
    }
    return ours, q.counts, len(np.unique(labels))


def time_peers(python, data, counts, repeats):
    matrix, script = data.counts(), Path(__file__).parent / "peers" / "hmm.py"
    arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
    arrays |= {"words": counts.words, "transitions": counts.transitions[1 : 1 + len(counts.sizes)]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts.npz"
        np.savez(path, lengths=data.dialogue_lengths, **arrays)
        command = [python, script, path, str(repeats)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--peers", required=True, metavar="PYTHON", help="the peers' interpreter")
    parser.add_argument("--states", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    if sys.platform == "linux":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    _, data = learn_encoder(read(args.corpus), Features("bow"))
    times, counts, in_use = time_ours(data, args.states, args.repeats)
    times |= time_peers(args.peers, data, counts, args.repeats)
    print(f"{data.num_utterances:,} utterances, {in_use} of {args.states} states in use\n")
    print("| Work | ms | Peer | ms | Times faster |\n|---|---|---|---|---|")
    for ours, peer in ROWS:
        print(
            f"| {NAMES[ours]} | {1000 * times[ours]:.1f} | {NAMES[peer]} "
            f"| {1000 * times[peer]:.1f} | {times[peer] / times[ours]:.1f} |"
        )


if __name__ == "__main__":
    main()
