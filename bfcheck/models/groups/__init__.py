"""Measures what the coding of a column of groups means to a program."""
