"""Stan's distributions, in one table. Importing it loads neither SciPy nor an engine."""
