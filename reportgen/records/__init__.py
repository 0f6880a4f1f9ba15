"""What a report stores. It imports no layer."""
