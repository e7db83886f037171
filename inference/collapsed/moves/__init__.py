"""Metropolis-Hastings moves that change the clusters of many utterances at once."""
