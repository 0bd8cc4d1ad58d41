"""Makes a model for each hypothesis about the parameters of one Stan program."""
