"""The sampler of Crook et al. (2009), which keeps a word distribution for each cluster."""
