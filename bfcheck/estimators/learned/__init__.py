"""Estimate Bayes factors from simulated data sets alone, with no likelihood.

`features` reduces each data set to a row of numbers. From such rows, `network` trains classifiers
(DeepBF) and `abc` runs rejection sampling. Nothing here runs a simulator or reads a file.
"""
