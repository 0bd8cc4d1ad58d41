"""Runs a Stan program in NumPy with some variables unknown, and gives its density as a graph."""
