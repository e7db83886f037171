"""Summaries of drawn partitions, and distances between them."""

from dialact.evaluation.partitions.summary import PartitionSummary, confidence, summarise

__all__ = ["PartitionSummary", "confidence", "summarise"]
