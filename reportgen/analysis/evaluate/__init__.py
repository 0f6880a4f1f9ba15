"""The chosen settings refitted, and their predictions for rows that they never saw."""
