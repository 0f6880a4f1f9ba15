"""How one number, date, time or label is written."""
