"""How many slots a partition has. Their number changes the cost of a sweep, and no probability."""

from bisect import bisect_left, bisect_right

import numpy as np

from dialact.inference.collapsed.partition import Partition, count
from dialact.inference.xla import padded
from dialact.models.data import Dialogues

_CAPACITIES = (32, 48, 80, *(factor << shift for shift in range(6, 24) for factor in (2, 3)))
"""A sweep pays for every slot, and a run for compiling every capacity that it uses."""

_SPARE_SLOTS = 4


def capacity_for(num_clusters: int) -> int:
    """Return the least standard number of slots that leaves one free."""
    return _CAPACITIES[bisect_right(_CAPACITIES, num_clusters)]


def _ample(num_clusters: int) -> int:
    return capacity_for(int(1.1 * num_clusters) + _SPARE_SLOTS)


def fewest_clusters(capacity: int, least: int) -> int:
    """Return the number of clusters below which slots are well clear of being needed."""
    return 0 if capacity <= least else bisect_left(range(capacity), capacity, key=_ample)


def fitted(data: Dialogues, partition: Partition, least: int) -> Partition:
    """Add slots if none is free, or give up those that are well clear of being needed."""
    number = int(partition.num_clusters)
    if fewest_clusters(partition.capacity, least) <= number < partition.capacity:
        return partition
    labels = np.asarray(partition.labels)[: data.num_utterances]
    weights, unused = np.split(np.asarray(partition.weights), [-1])
    capacity = capacity_for(number)
    if number < partition.capacity:
        slots, labels = np.unique(labels, return_inverse=True)
        weights, capacity = weights[slots], max(_ample(number), least)
    sequential = partition.transitions is not None
    return count(data, labels, np.append(padded(weights, capacity), unused), sequential)
