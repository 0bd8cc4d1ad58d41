"""Simulates data sets: the kinds of simulator, the choice of the true model, and rejection."""
