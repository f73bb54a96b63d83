"""Adaptive plans: what a route would leave unknown of the map, and the search for the best."""
