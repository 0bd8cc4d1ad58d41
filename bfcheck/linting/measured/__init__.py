"""What the measurements found, which the rules and premises read. It imports no engine."""

NEGLIGIBLE = 0.02
"""A constant smaller than this moves a Bayes factor by under 2%, and is no error."""
