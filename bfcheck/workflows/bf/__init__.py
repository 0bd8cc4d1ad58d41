"""`bfcheck bf`: the Bayes factors of observed data."""
