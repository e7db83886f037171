"""Methods with a fixed number of sticks: blocked Gibbs, coordinate ascent and SVI."""
