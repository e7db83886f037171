"""Synthetic posterior draws of a partition, from chains that sit in different modes."""

import numpy as np


def disagreeing_chains(seed, size, num_clusters, noise, stuck, num_chains=4, num_kept=25):
    """Return true labels and draws around them.

    Each chain merges a share `stuck` of the true clusters into others, and halves as many.
    Within a chain, an utterance strays with a probability of its own, `noise` on average.
    """
    # The legacy generator's stream is frozen, which the salso reference values rely on.
    rng = np.random.RandomState(seed)
    truth = rng.choice(num_clusters, size, p=rng.dirichlet(np.full(num_clusters, 3.0)))
    neighbour = (truth + rng.randint(1, 4, size)) % num_clusters
    doubt = rng.beta(noise, 1 - noise, size)
    draws = np.empty((num_chains, num_kept, size), np.int32)
    for chain in draws:
        merged = rng.rand(num_clusters) < stuck
        home = np.where(merged, rng.randint(num_clusters, size=num_clusters), range(num_clusters))
        halved, half = rng.rand(num_clusters) < stuck, rng.rand(size) < 0.5
        for draw in chain:
            stray = np.where(rng.rand(size) < 0.4, neighbour, rng.randint(num_clusters, size=size))
            labels = np.where(rng.rand(size) < doubt, stray, truth)
            labels = np.where(halved[labels] & half, num_clusters + labels, home[labels])
            draw[:] = rng.permutation(2 * num_clusters)[labels]
    return truth, draws
