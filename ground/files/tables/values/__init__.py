"""From columns of numbers to the channels' values, in their units."""
