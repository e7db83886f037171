"""Simulation-based calibration of the collapsed samplers (Talts et al. 2018).

Each replicate draws hyperparameters, clusters and words from a model's prior, and fits the same
model. If the sampler is right, the rank of a true quantity among its posterior draws is uniform.
The table gives the p-value of a chi-squared test of that, with ties broken at random. A model
fails if any p-value is below 0.01 divided by their number, which a correct sampler does once in
100 runs. The last row is a control that should fail: it fits with the wrong concentration prior.
"""

import argparse
import sys
from dataclasses import replace

import numpy as np
from scipy import stats

from dialact.inference.collapsed import CollapsedGibbs
from dialact.inference.draws import partition_statistics
from dialact.inference.driver import run_chains
from dialact.models import simulate
from dialact.models.catalogue import MODELS, GammaPrior, Model
from dialact.models.data import Dialogues

QUANTITIES = ("num_clusters", "entropy", "concentration", "transition_concentration", "smoothing")
NUM_RANKS = 8
LEVEL = 0.01
SHAPE = Dialogues.from_lists([[[0] * length for length in (3, 1, 6, 0, 4, 2, 5, 3)]] * 5, 12)
"""Five dialogues of eight utterances, over twelve words."""


def ranks(truth: Model, fitted: Model, seed: int, thinning: int) -> dict[str, int]:
    """Rank each true quantity of one simulated corpus among thinned posterior draws."""
    rng = np.random.default_rng(seed)
    data, labels, hyper = simulate.from_prior(rng, truth, SHAPE)
    true_values = partition_statistics(labels) | hyper
    kernel = CollapsedGibbs(fitted, data, initial_clusters=(1, 20)[seed % 2])
    sweeps = (NUM_RANKS + 1) * thinning
    trace = run_chains(kernel, num_chains=1, num_sweeps=sweeps, seed=seed, executor=1).trace
    found = {}
    for name in (name for name in QUANTITIES if name in trace):
        gaps = trace[name][0, ::-thinning][: NUM_RANKS - 1] - true_values[name]
        tied = np.isclose(gaps, 0)
        found[name] = int(np.sum((gaps < 0) & ~tied) + rng.integers(tied.sum() + 1))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=400)
    parser.add_argument("--thinning", type=int, default=100, help="sweeps between draws")
    args = parser.parse_args()

    dpmm, hdp_hmm = MODELS["dpmm"], MODELS["hdp-hmm"]
    cases = {
        "dpmm": (dpmm, dpmm),
        "hdp-hmm": (hdp_hmm, hdp_hmm),
        "control": (dpmm, replace(dpmm, concentration_prior=GammaPrior(2.0, 0.5))),
    }
    print("| Model |", " | ".join(QUANTITIES), "| Ranks of num_clusters | Result |")
    print("|---" * (len(QUANTITIES) + 3) + "|")
    passed = {}
    for label, models in cases.items():
        rows = [ranks(*models, seed, args.thinning) for seed in range(args.replicates)]
        counts = {n: np.bincount([row[n] for row in rows], minlength=NUM_RANKS) for n in rows[0]}
        p_values = {name: stats.chisquare(each).pvalue for name, each in counts.items()}
        passed[label] = min(p_values.values()) >= LEVEL / len(p_values)
        cells = [f"{p_values[name]:.2g}" if name in p_values else "" for name in QUANTITIES]
        cells += [" ".join(map(str, counts["num_clusters"])), "pass" if passed[label] else "fail"]
        print(f"| {label} |", " | ".join(cells), "|", flush=True)
    sys.exit(not (passed["dpmm"] and passed["hdp-hmm"]))


if __name__ == "__main__":
    main()
