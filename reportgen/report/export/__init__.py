"""A study as tables, a script, predictions and lines for the terminal."""
