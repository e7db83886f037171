"""The cost of each paper's experiment, as a share of what tweetopic takes in the same run.

Each side is timed after a first trial that compiles, and trials run one after another. Pin the
process to one core (``taskset -c 0``) to hold every library to it.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from tweetopic_peer import add_peer_argument, fit_seconds

import dialact
from dialact.evaluation.experiments.higashinaka import Sample, Trial, run_trial
from dialact.features import Features, learn_encoder
from dialact.inference.crook.sampler import CrookSampler
from dialact.models.dishes import CrookModel
from dialact.reproduction.higashinaka import dialogue_reference

NUM_TRIALS, PEER_TRIALS, NUM_SWEEPS, TRIAL_COMPONENTS = 100, 10, 100, 32
NUM_MOVES, PEER_SWEEPS, CROOK_COMPONENTS = 1_500_000, 20, 64


class Timing(NamedTuple):
    """A job's seconds on the clock, and how often JAX compiled meanwhile."""

    seconds: float
    compilations: int


class Stopwatch:
    """Times jobs, and counts JAX's compilations."""

    def __init__(self):
        self._compilations = 0
        jax.monitoring.register_event_duration_secs_listener(self._count)

    def _count(self, event, duration, **_):
        self._compilations += event.endswith("backend_compile_duration")

    def time(self, job):
        """Run a job."""
        before, start = self._compilations, time.perf_counter()
        job()
        return Timing(time.perf_counter() - start, self._compilations - before)


def peer_seconds(python, data, components, sweeps, fits):
    return sum(
        fit_seconds(python, data.counts(), [(components, 1), *[(components, sweeps)] * fits])[1:]
    )


def crp_row(stopwatch, path, python):
    corpus = dialact.read(path)
    data = learn_encoder(corpus, Features("bow", 10))[1]
    samples = {"sample": Sample(data, dialogue_reference(corpus))}

    def trials(numbers):
        return [run_trial(samples, Trial("sample", "crp", n, NUM_SWEEPS, 0)) for n in numbers]

    first = stopwatch.time(lambda: trials([NUM_TRIALS]))
    ours = stopwatch.time(lambda: trials(range(NUM_TRIALS)))
    theirs = peer_seconds(python, data, TRIAL_COMPONENTS, NUM_SWEEPS, PEER_TRIALS)
    job = f"{NUM_TRIALS} scored trials of `crp`, {NUM_SWEEPS} sweeps each"
    peer = f"{PEER_TRIALS} trials, {TRIAL_COMPONENTS} components"
    return row(job, data, first, ours, peer, theirs)


def crook_row(stopwatch, path, python):
    corpus = dialact.datasets.load("dihana") if path is None else dialact.read(path)
    features = Features("bow", min_count=1, mark_speakers=True, entities="dihana")
    data = learn_encoder(corpus, features)[1]

    def run(seed):
        # The stopping rule must not cut the run short.
        sampler = CrookSampler(CrookModel(num_returns=NUM_MOVES), data)
        rng = np.random.default_rng(seed)
        return sampler.labels(sampler.advance(rng, sampler.init(rng, 0), NUM_MOVES))

    first, ours = stopwatch.time(lambda: run(0)), stopwatch.time(lambda: run(1))
    theirs = peer_seconds(python, data, CROOK_COMPONENTS, PEER_SWEEPS, 1)
    peer = f"{PEER_SWEEPS} sweeps, {CROOK_COMPONENTS} components"
    return row(f"{NUM_MOVES:,} moves of `crook`", data, first, ours, peer, theirs)


def row(job, data, first, ours, peer, theirs):
    cells = [job, f"{data.num_utterances:,}", f"{first.seconds:.1f} ({first.compilations})"]
    cells += [f"{ours.seconds:.1f} ({ours.compilations})", peer, f"{theirs:.1f}"]
    return f"| {' | '.join(cells)} | {ours.seconds / theirs:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="a corpus of about 3,000 utterances")
    parser.add_argument("--dihana", type=Path, help="all of Dihana (default: download it)")
    add_peer_argument(parser)
    args, stopwatch = parser.parse_args(), Stopwatch()
    print(
        "| Job | Utterances | A first trial, s (compilations) | The job, s (compilations) "
        "| tweetopic's job | tweetopic, s | Ratio (target: under 1) |\n" + "|---" * 7 + "|"
    )
    print(crp_row(stopwatch, args.sample, args.tweetopic), flush=True)
    print(crook_row(stopwatch, args.dihana, args.tweetopic))


if __name__ == "__main__":
    main()
