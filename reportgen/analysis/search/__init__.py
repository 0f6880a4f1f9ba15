"""The sweeps of every family, and the choice among them."""
