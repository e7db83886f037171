"""The experiments of the two papers, and the comparison with truncated methods."""
