"""Reads how a program's observations are censored, and censors simulated ones alike."""
