"""Fitting a sensor's calibration to a reference monitor, and measuring its response time."""
