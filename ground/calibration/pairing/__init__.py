"""From a sensor's and a monitor's records to pairs of values."""
