"""Word counts as compiled code holds them, and their likelihood.

They have a *row* for each word, then one for the total of each view, and then blank rows.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, Real

from dialact.inference.xla import add, at, bucket, on_cpu, padded, repeat, routine, total
from dialact.models.counts import view_totals
from dialact.models.data import Dialogues
from dialact.models.gamma import log_gamma_ratio
from dialact.models.seating import Slots

Views = Float[Array, " view"]


def view_slots(data: Dialogues) -> int:
    """Return the padded length of arrays over views."""
    return bucket(data.num_views, 8)


def with_totals(
    data: Dialogues, per_word: Real[np.ndarray, "word *slot"], dtype: type = np.float32
) -> Real[np.ndarray, "row *slot"]:
    """Extend an array over words to one over rows."""
    rows: np.ndarray = np.concatenate([per_word, view_totals(data.views, per_word)], dtype=dtype)
    return padded(rows, bucket(len(rows) + 1, 2**11))


class WordRows(NamedTuple):
    """Each row's view, and its pseudo-count at a smoothing of 1."""

    num_words: Int[Array, ""]
    num_views: Int[Array, ""]
    views: Int[Array, " row"]
    base: Float[Array, " row"]

    @classmethod
    def of(cls, data: Dialogues, base: Float[np.ndarray, " word"]) -> Self:
        """Describe the rows of a corpus, given each word's share of the prior."""
        by_row = with_totals(data, base)
        views = padded(np.append(data.views, range(data.num_views)).astype(np.int32), len(by_row))
        return cls(*on_cpu((np.int32(data.num_words), np.int32(data.num_views), views, by_row)))

    def pseudo_counts(self, smoothing: Views) -> Float[Array, " row"]:
        """Return each row's prior. A blank row's has only to be positive."""
        return jnp.where(self.base > 0, smoothing[self.views] * self.base, 2)

    def log_likelihood(self, counts: Real[Array, "row slot"], smoothing: Views) -> Views:
        """Return log p(x | z) for each view, with the word distributions integrated out."""

        def term(counts: Slots, view: Array, base: Array) -> Slots:
            prior = at(smoothing, view) * base
            return log_gamma_ratio(prior + counts, prior, counts)

        return self._by_view(counts, len(smoothing), term)

    def log_likelihood_ratio(
        self, counts: Real[Array, "row slot"], new: Views, old: Views
    ) -> Views:
        """Return its rise from one smoothing to another. This stays precise in a large corpus."""

        def term(counts: Slots, view: Array, base: Array) -> Slots:
            above, below, gap = (at(s, view) * base for s in (new, old, new - old))
            of_prior = routine(log_gamma_ratio)(above, below, gap)
            return log_gamma_ratio(above + counts, below + counts, gap) - of_prior

        return self._by_view(counts, len(new), term)

    def num_cells(self, counts: Real[Array, "row slot"], num_views: int) -> Views:
        """Return roughly how many of each view's counts are not zero."""
        return self._by_view(counts, num_views, lambda found, *_: jnp.ones_like(found))

    def _by_view(
        self,
        counts: Real[Array, "row slot"],
        num_views: int,
        term: Callable[[Slots, Array, Array], Slots],
    ) -> Views:
        """Add up a term of each word's counts, less the same term of each view's totals."""

        def add_row(row: Array, sums: Views) -> Views:
            found, view = jnp.float32(at(counts, row)), at(self.views, row)
            terms = routine(
                lambda: jnp.where(found > 0, term(found, view, at(self.base, row)), 0)
            )()
            return add(sums, (view,), jnp.where(row < self.num_words, 1, -1) * total(terms))

        return repeat(
            0, self.num_words + self.num_views, add_row, jnp.zeros(num_views, jnp.float64)
        )
