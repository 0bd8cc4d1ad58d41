"""The factors of a program's density: which are prior and which likelihood, and of what."""
