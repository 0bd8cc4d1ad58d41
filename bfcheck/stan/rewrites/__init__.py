"""Variants of a program, made in memory. Each keeps every line number."""
