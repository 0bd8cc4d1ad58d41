"""Bayes factors learned from forward simulations. Arrays in, arrays out."""
