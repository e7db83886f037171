"""The truncated models' posterior over labelled assignments, sharing no code with the methods.

Every assignment is enumerated, and sticks and hyperparameters are integrated by drawing them from
the prior. With 20,000 draws each probability is right to a few parts in a hundred.
"""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import oracles
from scipy.special import poch

from dialact.models.data import Dialogues

SIZE = 20_000
WORDS = Dialogues.from_lists([[[0, 0, 1], [2], [0, 1, 1, 0]], [[2, 2], []]], 3)
VIEWS = replace(
    Dialogues.from_lists([[[0, 0, 3], [2, 4], [0, 1, 4], [3]], [[2, 2, 4]]], 5),
    views=np.array([0, 0, 0, 1, 1], np.int32),
    contexts=np.array([0, 1, 1, 0, 0], np.int32),
)


def prior_draws(model, data, truncation):
    rng = np.random.default_rng(1)

    def draw(name):
        prior = getattr(model, f"{name}_prior", None)
        if prior is None:
            return np.full(SIZE, getattr(model, name, 1.0))
        return rng.gamma(prior.shape, 1 / prior.rate, SIZE)

    values = {name: draw(name) for name in ("concentration", "transition_concentration")}
    values["smoothing"] = [draw("smoothing") for _ in range(data.num_views)]
    rest, values["weights"] = np.ones(SIZE), []
    for _ in range(truncation - 1):
        share = rng.beta(1, values["concentration"])
        values["weights"].append(rest * share)
        rest = rest * (1 - share)
    values["weights"].append(rest)
    return values


def path_probability(model, data, z, values):
    """p(z | β), by seating the transitions in their rows' Pólya urns."""
    if not model.sequential:
        return np.prod([values["weights"][k] for k in z], axis=0)
    alpha, total, seen = values["transition_concentration"], 1.0, Counter()
    for i, k in enumerate(z):
        row = None if data.starts[i] else (data.contexts[i], z[i - 1])
        sticky = 0 if row is None else model.stickiness
        mass = alpha * values["weights"][k] + sticky * (k == z[i - 1]) + seen[row, k]
        total = total * mass / (alpha + sticky + seen[row, "all"])
        seen.update([(row, k), (row, "all")])
    return total


def word_probability(model, data, z, values):
    """∫ p(x | z, φ)^ζ p(φ), with the prior's pseudo-counts multiplied by ζ."""
    base = np.array(oracles.pseudo_counts(replace(model, smoothing=1.0), data)) * model.power
    counts = Counter(
        (k, w) for k, words in zip(z, oracles.utterances(data), strict=True) for w in words
    )
    totals, total = Counter(), 1.0
    for (k, w), n in counts.items():
        totals[k, data.views[w]] += n
        total = total * poch(values["smoothing"][data.views[w]] * base[w], model.power * n)
    for (_, view), n in totals.items():
        mass = values["smoothing"][view] * base[data.views == view].sum()
        total = total / poch(mass, model.power * n)
    return total


def posterior(model, data, truncation):
    """Return p(x), p(z | x) for each assignment, and the posterior means of the concentrations."""
    values, pinned = prior_draws(model, data, truncation), data.pins >= 0
    by_partition, joint, by_draw = {}, {}, 0
    for z in itertools.product(range(truncation), repeat=data.num_utterances):
        if oracles.canonical(np.array(z)[pinned]) != oracles.canonical(data.pins[pinned]):
            continue
        if (partition := oracles.canonical(z)) not in by_partition:
            by_partition[partition] = word_probability(model, data, z, values)
        both = path_probability(model, data, z, values) * by_partition[partition]
        joint[z], by_draw = both.mean(), by_draw + both
    evidence = sum(joint.values())
    means = {
        name: np.average(values[name], weights=by_draw)
        for name in ("concentration", "transition_concentration")
    }
    return evidence, {z: p / evidence for z, p in joint.items()}, means
