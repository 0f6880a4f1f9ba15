"""Squared error. A study reaches it through `Regression`."""
