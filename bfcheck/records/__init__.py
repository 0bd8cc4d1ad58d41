"""The immutable results that pass between stages, and that are stored or printed as JSON."""
