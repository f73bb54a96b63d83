"""A simulated aircraft and its wiring, as the onboard process meets them on real ports."""
