"""Two or several classes, with the log loss."""
