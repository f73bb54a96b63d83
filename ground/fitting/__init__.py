"""The table and series models on users' files: choosing columns, scores, and saved models."""
