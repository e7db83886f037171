"""Which clusters a split-merge move concerns, and the probability of choosing them.

A proposal starts from a random utterance, its first anchor. It takes that utterance's cluster
alone, or together with another that suits the utterance's words.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt

from dialact.inference.collapsed.layout import Layout
from dialact.inference.collapsed.partition import Index, Partition, one_hot
from dialact.inference.collapsed.sweep import Prior, likelihood_weights, log_emission
from dialact.inference.streams import Key, split, uniforms
from dialact.inference.xla import at, draw, put, repeat, routine, total
from dialact.models.seating import Scalar, Slots

KINDS = ("split", "merge", "redivide")
SPLIT, MERGE, REDIVIDE = range(3)
"""The kinds of move. The last merges two clusters and splits them another way."""

KIND_SHARES = (0.46, 0.46, 0.08)
"""How often each is proposed. The acceptance ratio takes the first two to be equal."""

MAX_PROPOSALS = 96

SCANS, SCAN_SHARES = (0, 4, 24), (0.35, 0.35, 0.3)
"""How many restricted scans a proposal has, and how often. See `split_merge` for why all three."""

_MEMBERS, _MEMBERS_PER_UTTERANCE = 13, 0.001
"""How many members a proposal may cost, on average: the sum of the two."""

_NEVER = -1e30

Members = Int[Array, "utterance 2"]


class Proposals(NamedTuple):
    """How many proposals follow a sweep, and of what kinds.

    Attributes
    ----------
    members
        How many a proposal with few scans may have, on average.
    """

    number: Index
    members: Scalar
    kind_shares: Float[Array, " 3"]
    scan_shares: Float[Array, " 3"]

    @classmethod
    def for_corpus(cls, num_utterances: int, wanted: bool) -> "Proposals":
        """Return those that suit a corpus, or none."""
        number = min(max(num_utterances // 24, 6), MAX_PROPOSALS) if wanted else 0
        members = _MEMBERS + _MEMBERS_PER_UTTERANCE * num_utterances
        shares = (np.array(each, np.float32) for each in (members, KIND_SHARES, SCAN_SHARES))
        return cls._make((np.int32(number), *shares))


class Chances(NamedTuple):
    """The random numbers of a proposal or, with a leading axis, of many.

    Attributes
    ----------
    scans
        How many restricted scans follow the launch.
    most
        The most members that it may have. A proposal costs its members times its scans, so costly
        ones are thinned out. A move and its reverse have the same members, so their ratio stands.
    noise
        A logistic variate, for the share of the global weight that each side gets.
    key
        Chooses the uniforms that seat the members.
    """

    kind: Int[Array, "*proposal"]
    scans: Int[Array, "*proposal"]
    anchor: Float[Array, "*proposal"]
    partner: Float[Array, "*proposal"]
    second_anchor: Float[Array, "*proposal"]
    most: Float[Array, "*proposal"]
    noise: Float[Array, "*proposal"]
    log_uniform: Float[Array, "*proposal"]
    key: UInt[Array, "*proposal 2"]

    @staticmethod
    @routine
    def drawn(key: Key, proposals: Proposals) -> "Chances":
        """Draw for `MAX_PROPOSALS` proposals."""
        keys = split(key, MAX_PROPOSALS + 1)
        kind, scans, anchor, partner, second, most, noise, accept = uniforms(
            keys[-1], (8, MAX_PROPOSALS)
        )
        splits, merges, _ = proposals.kind_shares
        none, few, _ = proposals.scan_shares
        scans = jnp.select([scans < none, scans < none + few], SCANS[:2], SCANS[2]).astype(
            jnp.int32
        )
        return Chances(
            kind=jnp.int32(kind > splits) + (kind > splits + merges),
            scans=scans,
            anchor=anchor,
            partner=partner,
            second_anchor=second,
            most=proposals.members / most * jnp.minimum(jnp.float32(SCANS[1] / scans), 1),
            noise=jnp.log(noise / (1 - noise)),
            log_uniform=jnp.log(accept),
            key=keys[:-1],
        )

    def of(self, number: Index) -> "Chances":
        """Return those of one proposal."""
        return Chances(*(at(field, number) for field in self))


class Pick(NamedTuple):
    """A first anchor, its slot and a second one, which for a split is empty."""

    number: Index
    anchor: Index
    slots: tuple[Index, Index]
    attempted: Bool[Array, ""]


class Proposal(NamedTuple):
    """The utterances of one or two clusters, to be divided between side 0 and side 1.

    Attributes
    ----------
    members
        In order, each utterance concerned and its present side, in the first `size` places.
        `size` is 0 if the move is impossible.
    anchors
        The member that each side always has.
    weights
        The present global weight of each side.
    """

    slots: tuple[Index, Index]
    members: Members
    size: Index
    anchors: tuple[Index, Index]
    weights: tuple[Scalar, Scalar]


def _below(uniform: Scalar, bound: Array) -> Index:
    return jnp.minimum(jnp.int32(uniform * bound), jnp.int32(bound) - 1)


@routine
def _partners(partition: Partition, layout: Layout, prior: Prior, anchor: Index) -> Slots:
    """Return each cluster's chance to be paired with an anchor's: half by affinity, half even."""
    own = one_hot(at(partition.labels, anchor), partition.capacity)
    others = (partition.sizes > 0) & (own == 0)
    emission = log_emission(partition.words, own, layout, anchor, prior)
    affinities = likelihood_weights(jnp.where(others, emission, _NEVER))
    return (affinities / total(affinities) + others / total(jnp.float32(others))) / 2


def pick(
    partition: Partition, layout: Layout, prior: Prior, chances: Chances, number: Index
) -> Pick:
    """Choose the clusters of a proposal."""
    anchor, splits = _below(chances.anchor, layout.num_utterances), chances.kind == SPLIT
    first, partners = at(partition.labels, anchor), _partners(partition, layout, prior, anchor)
    second = draw(jnp.where(splits, partition.sizes == 0, partners), chances.partner)
    size = at(partition.sizes, first) + at(partition.sizes, second)
    possible = jnp.where(splits, size > 1, partition.num_clusters > 1)
    return Pick(number, anchor, (first, second), possible & (size < chances.most))


@routine
def propose(
    partition: Partition, layout: Layout, picked: Pick, chances: Chances, members: Members
) -> Proposal:
    """List the members, and draw the second anchor."""
    (first, second), splits = picked.slots, chances.kind == SPLIT

    def collect(i: Index, found: tuple[Members, Index]) -> tuple[Members, Index]:
        label = at(partition.labels, i)
        members = put(found[0], (found[1],), jnp.stack([i, jnp.int32(label == second)]))
        return members, found[1] + ((label == first) | (label == second))

    stop = jnp.where(picked.attempted, layout.num_utterances, 0)
    members, size = repeat(0, stop, collect, (members, jnp.int32(0)))

    def count_down(n: Index, search: tuple[Index, Index, Array]) -> tuple[Index, Index, Array]:
        (i, side), (left, found, possible) = at(members, n), search
        candidate = (splits | (side > 0)) & (i != picked.anchor)
        chosen = candidate & (left == 0)
        # A pinned utterance never changes slots, so it cannot be on side 1.
        possible &= (at(layout.pinned, i) == 0) | ~(chosen | (side > 0))
        return left - candidate, jnp.where(chosen, i, found), possible

    candidates = at(partition.sizes, jnp.where(splits, first, second)) - splits
    search = _below(chances.second_anchor, candidates), picked.anchor, picked.attempted
    _, second_anchor, possible = repeat(0, size, count_down, search)
    weights = at(partition.weights, first), at(partition.weights, second)
    return Proposal(picked.slots, members, size * possible, (picked.anchor, second_anchor), weights)


def log_choice_ratio(
    partition: Partition, layout: Layout, prior: Prior, proposal: Proposal
) -> Scalar:
    """Return how much likelier this partition is to pick the proposal than the merged one is."""
    second = proposal.slots[1]
    partner = at(_partners(partition, layout, prior, proposal.anchors[0]), second)
    return jnp.log(partner * (proposal.size - 1) / at(partition.sizes, second))
