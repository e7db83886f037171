"""Each comparison fails by chance with probability 1e-4."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from dialact.inference.streams import log_gamma_variates, split, uniform_at
from dialact.inference.xla import sequential_jit

LEVEL, KEY = 1e-4, np.array([12345, 678], np.uint32)


def test_uniforms_are_even_and_unrelated_within_and_between_streams():
    keys = [KEY, KEY + 1, *split(jnp.asarray(KEY), 2)]
    first, *others = (np.asarray(uniform_at(jnp.asarray(key), np.arange(2**17))) for key in keys)
    assert first.min() > 0
    assert first.max() < 1
    for other in (np.roll(first, 1), np.roll(first, 500), np.roll(others[0], 1), *others):
        cells = np.histogram2d(first, other, 32, [(0, 1), (0, 1)])[0]
        assert stats.chisquare(cells.ravel()).pvalue > LEVEL


@pytest.mark.parametrize("shape", [0.001, 0.3, 1, 7, 1e5])
def test_gamma_variates_have_the_gamma_distribution(shape):
    logs = np.array(sequential_jit(log_gamma_variates)(KEY, np.full(50_000, shape)), float)
    # Below e^-700 a double underflows, and the distribution function is its first term.
    tiny = np.exp(shape * np.minimum(logs, 0) - special.gammaln(shape + 1))
    levels = np.where(logs < -700, tiny, special.gammainc(shape, np.exp(logs)))
    assert stats.kstest(levels, "uniform").pvalue > LEVEL


def test_a_shape_of_zero_gives_zero_and_one_that_is_not_a_number_does_not_hang():
    logs = sequential_jit(log_gamma_variates)(KEY, np.array([0, np.nan]))
    np.testing.assert_array_equal(logs, [-np.inf, np.nan])
