"""Crook et al.'s S′ and S″ on relative word frequencies, beside the printed formulas on counts.

The other reading takes half the sum over unordered pairs, and leaves out the division by a
cluster's size. Each row is a mean over runs on Dihana.
"""

import argparse

import numpy as np
from scipy import sparse

import dialact
from dialact.evaluation.experiments.crook_measures import total_distance
from dialact.features import Features, learn_encoder
from dialact.inference.crook.sampler import CrookSampler
from dialact.models.dishes import CrookModel


def measures(points, labels):
    members = [points[labels == cluster] for cluster in np.unique(labels)]
    centroids = sparse.csr_array([rows.mean(axis=0) for rows in members])
    # `total_distance` counts each pair twice.
    within = np.mean([total_distance(rows) for rows in members]) / 4
    return len(members), within, total_distance(centroids) / 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dihana")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    features = Features("bow", min_count=1, mark_speakers=True, entities="dihana")
    _, data = learn_encoder(dialact.read(args.dihana), features)
    points = sparse.csr_array(data.counts() / np.maximum(data.lengths, 1)[:, None])
    sampler = CrookSampler(CrookModel(), data)
    print("| Moves | Clusters | S̄′ | S″ |\n" + "|---" * 4 + "|")
    for moves in (0, 1_000_000, 1_500_000):
        rows = []
        for run in range(args.runs):
            rng = np.random.default_rng([0, run, moves])
            state = sampler.advance(rng, sampler.init(rng, run), moves)
            rows.append(measures(points, sampler.labels(state)))
        ranges = zip(np.mean(rows, 0), np.min(rows, 0), np.max(rows, 0), strict=True)
        cells = ["{:,.0f} ({:,.0f} to {:,.0f})".format(*each) for each in ranges]
        print(f"| {moves:,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
