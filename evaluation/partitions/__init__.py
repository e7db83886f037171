"""Summaries of drawn partitions, and distances between them."""

from dialact.evaluation.partitions.summary import (
    PartitionSummary,
    confidence,
    summarise,
    summary_of,
)

__all__ = ["PartitionSummary", "confidence", "summarise", "summary_of"]
