"""Collapsed Gibbs sampling: the step, its sweep, and the moves that follow the sweep."""

from dialact.inference.collapsed.gibbs import CollapsedGibbs

__all__ = ["CollapsedGibbs"]
