"""Pairs of mixed models, null and effect, whose Bayes factors are known."""
