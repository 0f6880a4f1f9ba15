"""One file for each family in `reportgen/families.py`, with a function `penalties`."""
