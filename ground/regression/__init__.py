"""Regression on users' files: choosing the columns, saved models, and local heights."""
