"""What the chain driver is made of: chains, their segments, and where those run."""
