"""What classes and counts share: fits by likelihood."""
