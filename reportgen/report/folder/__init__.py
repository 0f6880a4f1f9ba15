"""Writing a report folder so that nothing is lost, and reading it back."""
