"""Users' files in, and the readings table out."""
