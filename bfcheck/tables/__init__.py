"""Reads and writes CSV tables that have one row for each simulation."""
