"""Draws the unknowns of a traced density, and measures its integral over them on the way."""
