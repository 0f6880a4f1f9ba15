"""Squared error. The rest of the analysis reaches this only through `Regression`."""
