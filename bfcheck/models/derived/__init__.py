"""Derives from a Stan program how to draw its parameters and its outcomes."""
