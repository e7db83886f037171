"""`crp` and `ihmm` against a plain reading of the formulas in Higashinaka et al.

The rules have no joint distribution, so the oracle is the transition matrix of a sweep, applied to
the starting partition. Draws are independent: a correct kernel fails each test with probability
1e-4.
"""

from collections import Counter, defaultdict

import numpy as np
import oracles
import pytest

from dialact.inference.collapsed import CollapsedGibbs, gibbs, step
from dialact.models.catalogue import MODELS
from dialact.models.data import Dialogues
from dialact.models.priors import higashinaka

LEVEL = 1e-4
DATA = Dialogues.from_lists([[[0, 0, 0, 1], [2], [0, 1, 1, 0, 2], []], [[2, 2, 2], [1]]], 3)
VALUES = {"concentration": 0.6, "smoothing": 0.3}
CRP, IHMM = MODELS["crp"].fixed(**VALUES), MODELS["ihmm"].fixed(**VALUES, transition_floor=0.2)


def table_probabilities(model, data, z, i):
    """P(t | c_i) for each table, and for a new one. Unseated customers are None."""
    alpha, beta, gamma = model.concentration, model.smoothing, IHMM.transition_floor
    words, z = oracles.utterances(data), [None if j == i else t for j, t in enumerate(z)]
    tables = sorted({t for t in z if t is not None})
    before = ["start" if data.starts[j] else z[j - 1] for j in range(len(z))]
    steps = Counter(pair for pair in zip(before, z, strict=True) if None not in pair)
    after = z[i + 1] if i + 1 < len(z) and not data.starts[i + 1] else None

    def leaving(t):
        return sum(n for (source, _), n in steps.items() if source == t)

    def transition(t, u):
        return (steps[t, u] + gamma) / (leaving(t) + len(tables) * gamma + alpha)

    weights = {}
    for t in tables:
        seen = [w for j in range(len(z)) if z[j] == t for w in words[j]]
        emission = np.prod(
            [(seen.count(w) + beta) / (len(seen) + data.num_words * beta) for w in words[i]]
        )
        if model.sequential:
            prior = transition(before[i], t) * (1 if after is None else transition(t, after))
        else:
            prior = z.count(t)
        weights[t] = prior * emission
    new = alpha / (leaving(before[i]) + alpha) if model.sequential else alpha
    weights[max(tables, default=-1) + 1] = new * data.num_words ** -len(words[i])
    return {t: weight / sum(weights.values()) for t, weight in weights.items()}


def after_sweeps(model, data, start, num_sweeps):
    states = {tuple(None if t < 0 else t for t in start): 1.0}
    for i in list(range(len(start))) * num_sweeps:
        following = defaultdict(float)
        for z, p in states.items():
            for t, q in table_probabilities(model, data, z, i).items():
                moved = (*z[:i], t, *z[i + 1 :])
                seated = oracles.canonical(u for u in moved if u is not None)
                following[seated + (None,) * moved.count(None)] += p * q
        states = following
    return states


def p_value(model, start, num_sweeps=1, num_draws=1200):
    kernel, rng, draws = CollapsedGibbs(model, DATA), np.random.default_rng(0), []
    snapshot = kernel.snapshot(kernel.init(rng, 0)) | {"labels": np.array(start)}
    for _ in range(num_draws):
        state = kernel.restore(snapshot)
        for sweep in range(num_sweeps):
            state, _ = kernel.step(rng, state, sweep)
        draws.append(kernel.labels(state))
    return oracles.goodness_of_fit(draws, after_sweeps(model, DATA, start, num_sweeps))


@pytest.mark.parametrize("model", [CRP, IHMM])
@pytest.mark.parametrize("start", [[-1] * 6, [0, 0, 0, 1, 1, 2]], ids=["first seating", "sweep"])
def test_a_sweep_follows_the_papers_formulas(model, start):
    assert p_value(model, start) > LEVEL


def test_the_oracle_catches_the_exact_emission_term(plant):
    arrange = gibbs.arrange
    plant(gibbs, "arrange", lambda data, exact: arrange(data, True))
    plant(step, "paper_count", step.urn_count)
    assert p_value(CRP, [0, 0, 0, 1, 1, 2]) < LEVEL


def test_the_oracle_catches_a_missing_next_factor(monkeypatch):
    class Shortsighted(higashinaka.InfiniteHmmSeating):
        def weights(self, room):
            near = room.neighbours._replace(has_next=room.num_clusters < 0)
            return super().weights(room._replace(neighbours=near))

    monkeypatch.setattr(higashinaka, "InfiniteHmmSeating", Shortsighted)
    assert p_value(IHMM, [0, 0, 0, 1, 1, 2]) < LEVEL


def test_crp_is_exact_when_no_utterance_has_two_tokens():
    data = Dialogues.from_lists([[[0], [0], [1], [], [2], [1]]], 3)
    reached = after_sweeps(CRP, data, [0] * 6, num_sweeps=12)
    for z, probability in oracles.exact_posterior(CRP, data).items():
        assert reached[z] == pytest.approx(probability, rel=1e-3)
