"""The methods of the paper, and a GRU: they read a window of past hours for every forecast."""
