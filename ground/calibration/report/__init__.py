"""What `calibrate` prints and saves."""
