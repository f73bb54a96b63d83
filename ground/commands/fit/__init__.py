"""Fitting the companion methods to any table or series, and applying them later."""
