"""Exact posteriors over the partitions of a few utterances, by enumeration.

Written from the definitions with plain Python, and sharing no code with the samplers.
"""

import itertools
import math
from collections import Counter, defaultdict
from functools import cache

import numpy as np
from scipy import special, stats


def all_partitions(size):
    """Every partition, as labels numbered in order of first appearance."""
    found = [()]
    for _ in range(size):
        found = [(*z, k) for z in found for k in range(max(z, default=-1) + 2)]
    return found


def canonical(labels):
    names = {}
    return tuple(names.setdefault(int(k), len(names)) for k in labels)


def utterances(data):
    return [data.tokens[a:b].tolist() for a, b in itertools.pairwise(data.offsets)]


def pseudo_counts(model, data):
    if model.base == "uniform":
        return [model.smoothing] * data.num_words
    seen = np.array([data.tokens.tolist().count(w) + 1 for w in range(data.num_words)])
    return [
        model.smoothing * n / seen[data.views == v].mean()
        for n, v in zip(seen, data.views, strict=True)
    ]


def log_likelihood(model, data, z):
    """log p(x | z), by drawing every token from its cluster's Pólya urn in turn."""
    prior = pseudo_counts(model, data)
    urns = defaultdict(lambda: np.array(prior, float))
    total = 0.0
    for k, words in zip(z, utterances(data), strict=True):
        for w in words:
            total += math.log(urns[k][w] / urns[k][data.views == data.views[w]].sum())
            urns[k][w] += 1
    return total


def rising(x, n):
    return math.prod(x + j for j in range(n))


@cache
def stirling(n, m):
    """Unsigned Stirling numbers of the first kind."""
    if n == 0 or m == 0:
        return int(n == m)
    return stirling(n - 1, m - 1) + (n - 1) * stirling(n - 1, m)


def crp_probability(sizes, concentration):
    weight = math.prod(concentration * math.factorial(n - 1) for n in sizes)
    return weight / rising(concentration, sum(sizes))


def pitman_yor_probability(sizes, concentration, discount):
    """Pitman's formula for the probability of a partition."""
    sizes = list(sizes)
    opened = math.prod(concentration + k * discount for k in range(1, len(sizes)))
    joined = math.prod(rising(1 - discount, n - 1) for n in sizes)
    return opened * joined / rising(concentration + 1, sum(sizes) - 1)


def components_and_partition(model, sizes):
    """p(C, z) for C below 400: each labelling of the clusters is a Dirichlet-multinomial."""
    sizes, delta = list(sizes), model.weight_concentration
    ways = math.prod(rising(delta, n) for n in sizes)
    stop = 1 / model.mean_components
    labellings = np.array([math.perm(c, len(sizes)) for c in range(1, 400)], float)
    c = np.arange(1, 400)
    return stop * (1 - stop) ** (c - 1) * labellings * ways / rising(delta * c, sum(sizes))


def hdp_hmm_probability(model, data, z):
    """p(z): a sum over the number of tables that serve each transition."""
    alpha, kappa = model.transition_concentration, model.stickiness
    rows = [
        ("start", None) if data.starts[i] else (int(data.contexts[i]), z[i - 1])
        for i in range(len(z))
    ]
    cells = Counter(zip(rows, z, strict=True))
    normaliser = math.prod(
        rising(alpha + kappa * (row[0] != "start"), n) for row, n in Counter(rows).items()
    )

    def ways(row, k, n, m):
        # The coefficient of (alpha * weight_k)^m in rising(alpha * weight_k + sticky, n).
        sticky = kappa * (row[1] == k)
        return sum(stirling(n, t) * math.comb(t, m) * sticky ** (t - m) for t in range(m, n + 1))

    total = 0.0
    for tables in itertools.product(*(range(n + 1) for n in cells.values())):
        weight, served = 1.0, Counter()
        for ((row, k), n), m in zip(cells.items(), tables, strict=True):
            weight *= ways(row, k, n, m) * alpha**m
            served[k] += m
        if weight:
            total += weight * crp_probability(served.values(), model.concentration)
    return total / normaliser


def log_joint(model, data, z):
    """log p(z) + power × log p(x | z), at the hyperparameter values of `model`.

    A discount that has a prior is integrated out.
    """
    sizes = Counter(z).values()
    if model.sequential:
        prior = hdp_hmm_probability(model, data, z)
    elif model.name == "mfm":
        prior = components_and_partition(model, sizes).sum()
    elif model.name == "pitman-yor":
        discounts = np.array([model.discount])
        if model.discount_prior:
            discounts = stats.beta(*model.discount_prior).ppf((np.arange(200) + 0.5) / 200)
        prior = np.mean(pitman_yor_probability(sizes, model.concentration, discounts))
    else:
        prior = crp_probability(sizes, model.concentration)
    return math.log(prior) + model.power * log_likelihood(model, data, z)


def log_evidence(model, data):
    return special.logsumexp([log_joint(model, data, z) for z in all_partitions(len(data.starts))])


def exact_posterior(model, data):
    """The probability of each partition that honours the pins."""
    pinned = data.pins >= 0
    partitions = [
        z
        for z in all_partitions(len(data.starts))
        if canonical(np.array(z)[pinned]) == canonical(data.pins[pinned])
    ]
    probabilities = special.softmax([log_joint(model, data, z) for z in partitions])
    return dict(zip(partitions, probabilities, strict=True))


def goodness_of_fit(samples, expected):
    """The chi-squared p-value of independent partitions under `expected`.

    Rare partitions are pooled, so that each bin expects at least 20 draws.
    """
    seen = Counter(map(canonical, samples))
    if any(expected.get(z, 0) == 0 for z in seen):
        return 0.0
    bins = [[0, 0.0]]
    for z in sorted(expected, key=expected.get):
        if bins[-1][1] >= 20:
            bins.append([0, 0.0])
        bins[-1][0] += seen[z]
        bins[-1][1] += expected[z] * len(samples)
    observed, predicted = np.array(bins).T
    return stats.chi2.sf(((observed - predicted) ** 2 / predicted).sum(), len(bins) - 1)


def variation_of_information(first, second):
    """2 H(first, second) - H(first) - H(second), in bits."""

    def entropy(items):
        return -sum(n * math.log2(n / len(first)) for n in Counter(items).values()) / len(first)

    return 2 * entropy(zip(first, second, strict=True)) - entropy(first) - entropy(second)
