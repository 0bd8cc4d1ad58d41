"""Estimators of the marginal likelihood: arrays and callables in, one record out."""
