"""Stored readings as columns, and reading them in time order."""
