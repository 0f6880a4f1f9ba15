"""What the data and the chosen model look like. Nothing here chooses."""
