"""Runs functions on many cores, each in a process that can be stopped."""
