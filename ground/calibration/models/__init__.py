"""The models that a calibration may be, and the choice among them."""
