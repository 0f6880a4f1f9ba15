"""Passes over a table, block by block."""
