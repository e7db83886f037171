"""The stages of a fit: settings, problem, method, solution, and what is read from them."""
