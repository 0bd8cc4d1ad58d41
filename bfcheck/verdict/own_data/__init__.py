"""Judges the Bayes factor of the user's own data: by their method, and as they report it."""
