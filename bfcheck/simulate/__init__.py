"""Data sets from the mixture of models: the kinds of simulator, and rejection."""
