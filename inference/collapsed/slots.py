"""How many slots a partition has. Their number changes the cost of a sweep, and no probability."""

from bisect import bisect_right

import numpy as np

from dialact.inference.collapsed.partition import Partition, count
from dialact.inference.xla import padded
from dialact.models.data import Dialogues

_CAPACITIES = (24, 48, 80, *(factor << shift for shift in range(6, 24) for factor in (2, 3)))
"""A sweep pays for every slot, and a run for compiling every capacity that it uses."""


def capacity_for(num_clusters: int) -> int:
    """Return the least standard number of slots that leaves one free."""
    return _CAPACITIES[bisect_right(_CAPACITIES, num_clusters)]


def resized(data: Dialogues, partition: Partition, capacity: int) -> Partition:
    """Count a partition again in this many slots. To shrink, its clusters move to the first."""
    sequential = partition.transitions is not None
    labels = np.asarray(partition.labels)[: data.num_utterances]
    weights, unused = np.split(np.asarray(partition.weights), [-1])
    if capacity < partition.capacity:
        slots, labels = np.unique(labels, return_inverse=True)
        weights = weights[slots]
    return count(data, labels, np.append(padded(weights, capacity), unused), sequential)
