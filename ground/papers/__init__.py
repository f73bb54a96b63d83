"""Each companion paper's comparison, repeated on public data."""
