"""Reads a table from any kind of file into a `Sheet`, for data and for `check` alike."""
