"""From cells to typed columns, each with its role in the study."""
