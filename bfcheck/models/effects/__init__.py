"""The normal effects of a mixed model, and the linear predictors that they enter."""
