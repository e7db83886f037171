"""What is believed: NumPyro programs, priors, emission terms and seating rules."""
