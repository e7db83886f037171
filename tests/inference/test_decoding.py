import itertools
from dataclasses import replace

import numpy as np
import oracles
import pytest

from dialact.inference.decoding import decode
from dialact.models.data import Dialogues
from dialact.models.errors import InputError

DATA = replace(
    Dialogues.from_lists([[[0, 0, 1], [2], []], [[2, 2], [1]]], 3),
    contexts=np.array([0, 1, 0, 0, 1]),
)


def random_sites(sequential):
    rng = np.random.default_rng(0)
    shapes = {"log_start": (2,), "log_transitions": (2, 2, 2)} if sequential else {}
    shapes |= {"log_weights": (2,), "log_words": (2, 3)}
    return {
        name: np.log(rng.dirichlet(np.ones(shape[-1]), (2, 3, *shape[:-1])))
        for name, shape in shapes.items()
    }


def enumerated(sites, rows):
    """The joint probability of each path through one dialogue, with its words."""
    words, joint = oracles.utterances(DATA), {}
    for path in itertools.product(range(2), repeat=len(rows)):
        log = sum(sites["log_words"][k, words[i]].sum() for i, k in zip(rows, path, strict=True))
        if "log_start" in sites:
            steps = sites["log_transitions"][DATA.contexts[rows[1:]], path[:-1], path[1:]]
            log += sites["log_start"][path[0]] + steps.sum()
        else:
            log += sites["log_weights"][list(path)].sum()
        joint[path] = np.exp(log)
    return joint


@pytest.mark.parametrize("sequential", [False, True])
def test_decoding_and_the_likelihood_by_dialogue_are_those_of_enumeration(sequential):
    samples = random_sites(sequential)
    decoded = decode(DATA, samples)
    assert decoded.log_likelihood.shape == (2, 3, 2)
    for dialogue, rows in enumerate([[0, 1, 2], [3, 4]]):
        joint = enumerated({name: site[1, 2] for name, site in samples.items()}, rows)
        total = sum(joint.values())
        second = sum(np.array(path) * p for path, p in joint.items()) / total
        assert decoded.log_likelihood[1, 2, dialogue] == pytest.approx(np.log(total), rel=1e-5)
        np.testing.assert_allclose(decoded.probabilities[1, 2, rows, 1], second, atol=1e-5)


def test_a_missing_site_is_named():
    with pytest.raises(InputError, match="log_weights"):
        decode(DATA, {"log_words": np.zeros((2, 3))})
