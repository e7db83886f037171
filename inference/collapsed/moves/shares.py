"""How the two sides of a split share the global weight of a state of the HDP-HMM.

While the members are divided, each side has half of it. The true shares are then drawn to suit
the division, and the ratio is corrected for the change.
"""

import jax.numpy as jnp
from jax import nn
from jaxtyping import Array, Bool

from dialact.inference.collapsed.partition import Index, Partition, one_hot
from dialact.inference.xla import at, routine, total
from dialact.models.gamma import log_gamma_ratio
from dialact.models.priors.hierarchical import Franchise
from dialact.models.seating import Scalar, Slots
from dialact.models.transitions import START


@routine
def _entries(partition: Partition, slot: Index) -> tuple[Slots, Slots]:
    """Return the transitions into a slot from every row, and mark those from the slot itself."""
    assert partition.transitions is not None
    outgoing, incoming, _ = partition.transitions
    blocks = [at(incoming, context, slot) for context in range(len(incoming))]
    first, own = one_hot(jnp.int32(0), partition.capacity), one_hot(slot, partition.capacity)
    counts = jnp.concatenate([first * at(outgoing, START, slot), *blocks])
    return counts, jnp.concatenate([0 * own, *[own] * len(blocks)])


@routine
def settle_shares(
    partition: Partition,
    franchise: Franchise,
    slots: tuple[Index, Index],
    present: tuple[Scalar, Scalar],
    noise: Scalar,
    is_present: Bool[Array, ""],
) -> tuple[tuple[Scalar, Scalar], Scalar]:
    """Draw the two shares, or take the present ones.

    Returns them, and the rise in log p(z | β) over equal shares less their log-density.
    """
    entries = [_entries(partition, slot) for slot in slots]
    # A cell has about this many tables, and the shares follow the sides' tables.
    first, second = (total(jnp.log(1 + 2 * counts)) for counts, _ in entries)
    centre, scale = jnp.log(second / first), 0.7 * jnp.sqrt(1 / first + 1 / second)
    log_odds = jnp.where(is_present, jnp.log(present[1] / present[0]), centre + scale * noise)
    shares, noise = (nn.sigmoid(-log_odds), nn.sigmoid(log_odds)), (log_odds - centre) / scale
    log_density = -nn.softplus(noise) - nn.softplus(-noise) - jnp.log(scale * shares[0] * shares[1])

    whole, gain = present[0] + present[1], jnp.float32(0)
    for share, (counts, stays) in zip(shares, entries, strict=True):
        new, old = (franchise.pseudo_count(whole * part, stays) for part in (share, 0.5))
        gap = franchise.pseudo_count(whole * (share - 0.5))
        cells = log_gamma_ratio(new + counts, old + counts, gap) - log_gamma_ratio(new, old, gap)
        gain += total(routine(jnp.where)(counts > 0, cells, 0))
    return shares, gain - log_density
