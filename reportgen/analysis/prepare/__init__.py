"""From coded rows to the terms that a model sees."""
