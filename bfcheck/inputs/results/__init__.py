"""Reads a table of simulations that other software made."""
