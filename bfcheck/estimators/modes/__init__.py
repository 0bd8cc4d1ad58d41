"""Finds the modes of a posterior, and adds up their evidence."""
