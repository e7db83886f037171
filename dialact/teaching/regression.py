"""Gaussian process regression over profiles, with no utterance × utterance matrix.

The kernel is ``k(a, b) = Σ_t w_t φ_t(a) · φ_t(b)`` over terms ``t``, and the noise has variance 1.
Being linear, it can be solved among the examples alone, and then applied as one weight a column.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, Self, TypeAlias

import numpy as np
from jaxtyping import Float, Int
from scipy import linalg, sparse

from dialact.teaching.profiles import Profiles

Weights: TypeAlias = Mapping[str, float]

MAX_EXAMPLES = 2500
"""Solving is cubic, so more examples than this are split into groups whose answers are averaged."""

MAX_TUNING_EXAMPLES = 400
TUNING_STEPS = 8
TUNING_STRENGTH = 3.0
"""The weights are tuned as if the labels were this many independent outputs."""

_BLOCK_CELLS, _DENSE_SHARE = 2**22, 0.002
_MANY_OUTPUTS, _COMMON_SHARE = 128, 0.03


def take(profiles: Profiles, rows: Int[np.ndarray, " row"] | slice) -> Profiles:
    """Return the profiles of some utterances."""
    return {name: term[rows] for name, term in profiles.items()}


def kernel(
    first: Profiles, second: Profiles, weights: Weights
) -> Float[np.ndarray, "first second"]:
    """Return ``k(a, b)`` between two small sets of utterances.

    The columns that many pairs share are multiplied as dense matrices, and the rest as sparse ones.
    """
    dense, scattered = [], []
    for name, weight in weights.items():
        left: Any = np.float32(weight) * first[name]
        right: Any = second[name]
        if not sparse.issparse(left):
            dense.append((left, right))
            continue
        shared = _column_shares(left) * _column_shares(right)
        common, rare = shared > _DENSE_SHARE, (shared > 0) & (shared <= _DENSE_SHARE)
        dense.append((left[:, common].toarray(), right[:, common].toarray()))
        scattered.append((left[:, rare], right[:, rare]))
    left, right = (np.hstack(side) for side in zip(*dense, strict=True))
    total = np.asarray(left @ right.T)
    if scattered:
        left, right = (sparse.hstack(side, "csr") for side in zip(*scattered, strict=True))
        total += (left @ right.T).toarray()
    return total


def _column_shares(term: sparse.csr_array) -> Float[np.ndarray, " column"]:
    return np.asarray(np.bincount(term.indices, minlength=term.shape[1]) / max(term.shape[0], 1))


def _side_by_side(terms: Sequence[Any]) -> tuple[sparse.csr_array, Float[np.ndarray, "row _"]]:
    """Join the sparse terms into one matrix, and the dense ones into another."""
    nothing = np.empty((terms[0].shape[0], 0), np.float32)
    scattered = [sparse.csr_array(nothing), *filter(sparse.issparse, terms)]
    dense = [nothing, *filterfalse(sparse.issparse, terms)]
    return sparse.hstack(scattered, "csr"), np.hstack(dense)


def precision(covariance: Float[np.ndarray, "row row"]) -> Float[np.ndarray, "row row"]:
    """Return ``(K + I)⁻¹``."""
    return np.asarray(linalg.inv(covariance + np.eye(len(covariance), dtype=np.float32)))


def tuned_weights(
    examples: Profiles, targets: Float[np.ndarray, "example output"], prior: Weights
) -> Weights:
    """Return the weights' posterior mode, where each log weight has a unit normal prior.

    The log marginal likelihood has the gradient ``(tr(αᵀ K_t α) / σ² - tr(A K_t)) / 2`` in
    ``log w_t``, where ``A`` is the `precision`, ``α = A y``, and the scale ``σ²`` is profiled out.
    The second trace bounds the curvature, and so gives a safe step.
    """
    rows = np.random.default_rng(0).permutation(len(targets))[:MAX_TUNING_EXAMPLES]
    examples, targets = take(examples, rows), targets[np.ix_(rows, targets[rows].any(axis=0))]
    terms = np.array([kernel(examples, examples, {name: w}).ravel() for name, w in prior.items()])
    logs = np.zeros(len(prior), np.float32)
    for _ in range(TUNING_STEPS):
        factors = np.exp(logs)
        inverse = precision((factors @ terms).reshape(len(rows), -1))
        alpha = inverse @ targets
        scale = max(np.vdot(alpha, targets) / len(rows), 1e-9)
        explained = factors * (terms @ (alpha @ alpha.T).ravel()) / scale
        spent = factors * (terms @ inverse.ravel())
        half = TUNING_STRENGTH / 2
        logs += np.clip((half * (explained - spent) - logs) / (half * spent + 1), -1, 1)
    return {name: prior[name] * float(np.exp(log)) for name, log in zip(prior, logs, strict=True)}


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior mean ``f(x) = k(x, examples) α``.

    Attributes
    ----------
    alpha
        ``(K + I)⁻¹ y``.
    held_out
        What `f` would be at each example had it been left out: ``y - α / diag (K + I)⁻¹``.
    """

    examples: Profiles
    weights: Weights
    alpha: Float[np.ndarray, "example output"]
    held_out: Float[np.ndarray, "example output"]

    @classmethod
    def of(
        cls, examples: Profiles, targets: Float[np.ndarray, "example output"], weights: Weights
    ) -> Self:
        """Solve for the targets."""
        examples = {name: examples[name] for name in weights}
        alpha, held_out = np.empty_like(targets), np.empty_like(targets)
        num_groups = -(-len(targets) // MAX_EXAMPLES)
        # Dealing the examples out in the order of their labels gives each group its share of each.
        order = np.argsort(targets.argmax(axis=1), kind="stable")
        for group in range(num_groups):
            rows = order[group::num_groups]
            members = take(examples, rows)
            inverse = precision(kernel(members, members, weights))
            alpha[rows] = (sparse.csr_array(targets[rows]).T @ inverse).T
            held_out[rows] = targets[rows] - alpha[rows] / np.diag(inverse)[:, None]
        return cls(examples, weights, alpha / num_groups, held_out)

    @cached_property
    def _slopes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The sparse columns that matter, rare and common, and the slopes of `f` in `blocks`.

        With many outputs, it is quicker to multiply the common columns as dense ones.
        """
        weighed = [
            np.float32(weight) * self.examples[name] for name, weight in self.weights.items()
        ]
        scattered, dense = _side_by_side(weighed)
        shares = _column_shares(scattered)
        is_common = (shares > _COMMON_SHARE) & (self.alpha.shape[1] >= _MANY_OUTPUTS)
        rare, common = np.flatnonzero((shares > 0) & ~is_common), np.flatnonzero(is_common)
        dense = np.hstack([dense, scattered[:, common].toarray()])
        return rare, common, scattered[:, rare].T @ self.alpha, dense.T @ self.alpha

    def blocks(self, profiles: Profiles) -> Iterator[tuple[slice, Float[np.ndarray, "row output"]]]:
        """Yield `f` for one stretch of the utterances after another, in bounded memory."""
        terms = [profiles[name] for name in self.weights]
        rare, common, of_rare, of_dense = self._slopes
        step = max(1, _BLOCK_CELLS // (self.alpha.shape[1] + _MANY_OUTPUTS))
        for start in range(0, terms[0].shape[0], step):
            rows = slice(start, start + step)
            scattered, dense = _side_by_side([term[rows] for term in terms])
            if len(common):
                dense = np.hstack([dense, scattered[:, common].toarray()])
            scores = dense @ of_dense
            scores += scattered[:, rare] @ of_rare
            yield rows, scores

    def __call__(self, profiles: Profiles) -> Float[np.ndarray, "utterance output"]:
        """Return `f` for all of these utterances."""
        return np.concatenate([scores for _, scores in self.blocks(profiles)])
