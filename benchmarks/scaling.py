"""How the cost of sampling follows the cores, the utterances, the vocabulary and the dialogues.

Each figure is the clock time of a few sweeps of `hdp-hmm` on bags of words, after compilation, as a
ratio to that on the corpus as it is. Everything but the rows on threads runs one chain.
"""

import argparse
import time
import timeit
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

import dialact
from dialact.features import Features, learn_encoder
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.driver import advance
from dialact.inference.running.chains import Run
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues

CLUSTERS, SETTLING = 32, 12


def variants(data):
    counts, lengths, rng = data.counts(), data.dialogue_lengths, np.random.default_rng(0)
    repeated = Dialogues.from_counts(sparse.vstack([counts] * 10), np.tile(lengths, 10))
    spellings = 10 * data.tokens + rng.integers(10, size=len(data.tokens), dtype=np.int32)
    size = data.num_utterances
    short = np.arange(size) % 10 == 0
    return {
        "Ten times the utterances": repeated,
        "Ten times the vocabulary": replace(data, tokens=spellings, views=data.views.repeat(10)),
        "Dialogues of ten utterances": replace(data, starts=short),
        "The same, but half of all in one": replace(
            data, starts=short & (np.arange(size) <= size // 2)
        ),
    }


def seconds(kernel, sweeps, chains=1, threads=1):
    run = advance(kernel, Run.start(chains, 0), SETTLING)
    # The first pass compiles any capacity that the chains grow into.
    work = partial(advance, kernel, run, SETTLING + sweeps, executor=threads)
    return min(timeit.repeat(work, number=1, repeat=2))


def share_of_python(kernel):
    """Return the share of the processor's time that goes to the interpreter's own thread."""
    advance(kernel, Run.start(1, 0), SETTLING)
    began = np.array([time.thread_time(), time.process_time()])
    advance(kernel, Run.start(1, 0), 1500, executor=1)
    own, whole = [time.thread_time(), time.process_time()] - began
    return own / whole


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("sample", help="about 3,000 utterances, for `acts` on threads")
    args = parser.parse_args()
    data, model = learn_encoder(dialact.read(args.corpus), Features("bow"))[1], MODELS["hdp-hmm"]
    kernels = {
        "gibbs": lambda data: CollapsedGibbs(model, data, initial_clusters=CLUSTERS),
        "blocked": lambda data: BlockedGibbs(model, data, CLUSTERS),
    }
    print("| Change |", " | ".join(f"`{name}`" for name in kernels), "|\n|---|---|---|")
    one, two = (seconds(kernels["gibbs"](data), 150, 4, threads) for threads in (1, 2))
    print(f"| Speed of four chains on two threads, over one | {one / two:.2f} | |")
    small = CollapsedGibbs(MODELS["acts"], learn_encoder(dialact.read(args.sample), Features())[1])
    one, two = (seconds(small, 500, 4, threads) for threads in (1, 2))
    print(f"| The same for `acts` on the sample | {one / two:.2f} | |")
    print(f"| Python's share of that step | {share_of_python(small):.3f} | |")
    base = [seconds(make(data), 40) for make in kernels.values()]
    for name, other in variants(data).items():
        ratios = np.divide([seconds(make(other), 40) for make in kernels.values()], base)
        print(f"| {name} |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|", flush=True)


if __name__ == "__main__":
    main()
