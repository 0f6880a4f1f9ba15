"""Counts, with the Poisson deviance."""
