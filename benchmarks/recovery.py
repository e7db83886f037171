"""How often each method recovers well-separated simulated clusters, with default settings.

A run succeeds if the median number of clusters that cover 99% of the utterances is the true
number, and the summary partition's adjusted Rand index is at least 0.95. Collapsed Gibbs runs one
chain from each forced start. The data are 100 dialogues of 20 utterances, drawn anew for each seed.
"""

import argparse
import itertools

import numpy as np
from sklearn.metrics import adjusted_rand_score

from dialact.evaluation.partitions import summarise
from dialact.inference.catalogue import METHODS
from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.driver import run_chains
from dialact.inference.running.executors import run_jobs
from dialact.inference.truncated.blocked import BlockedGibbs
from dialact.inference.truncated.variational import fit_variational
from dialact.models.catalogue import MODELS
from dialact.models.simulate import separated

STARTS = {"gibbs": (1, 100), "blocked": (None,), "vi": (None,)}


def recover(case, seed):
    method, start, name, truth = case
    model = MODELS[name]
    data, labels, _ = separated(np.random.default_rng(seed), truth, sequential=model.sequential)
    if method == "vi":
        draws = fit_variational(model, data, seed=seed, executor=1).draws
    else:
        collapsed, sweeps = method == "gibbs", METHODS[method].sweeps(model, data.num_utterances)
        draws = run_chains(
            CollapsedGibbs(model, data, initial_clusters=start, annealing=sweeps // 3)
            if collapsed
            else BlockedGibbs(model, data),
            num_chains=1 if collapsed else 4,
            num_sweeps=sweeps,
            seed=seed,
            executor=1,
        )
    found = np.median(draws.sampled("num_clusters_99"))
    return found, adjusted_rand_score(labels, summarise(draws.partitions).labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="default: 2")
    parser.add_argument("--methods", nargs="+", choices=STARTS, default=list(STARTS))
    parser.add_argument("--clusters", nargs="+", type=int, default=[5, 15, 40])
    parser.add_argument("--threads", type=int, help="default: one for each core")
    args = parser.parse_args()
    print("| Method | Start | Model | True clusters | Recovered | Found | Least ARI |")
    print("|---|---|---|---|---|---|---|")
    for method in args.methods:
        for case in itertools.product([method], STARTS[method], ("dpmm", "hdp-hmm"), args.clusters):
            results = run_jobs(recover, case, range(args.seeds), executor=args.threads)
            found, ari = np.transpose([result for _, result in results])
            _, start, name, truth = case
            recovered = np.sum((found == truth) & (ari >= 0.95))
            print(
                f"| {method} | {start or 'default'} | {name} | {truth} | {recovered} of "
                f"{args.seeds} | {found.min():g} to {found.max():g} | {ari.min():.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
