"""Reads data files: Stan's JSON, R dumps and CSV tables."""
