"""The plain baselines, and other models that fit in a moment."""
